#pragma once

#include "build/toolchain.hpp"
#include "source/source_cache.hpp"

namespace flagcost::build {

struct BuildRequest {
  const Workload* workload = nullptr;
  const source::Snapshot* source = nullptr;
  const Toolchain* toolchain = nullptr; // if null, the source is prebuilt and is only copied
  Flags flags;
  std::uint64_t layout_seed = 0;
  double test_seconds = 0; // the time limit for the test step
};

struct Build {
  std::optional<std::string> failure;
  fs::path tree; // the paths of all builds have the same length
  bool cached = false;
  double cpu_seconds = 0;
  std::vector<shim::Invocation> log;
};

// Builds do not inherit these variables, because they would add flags that no table shows.
const Strings& ignored_variables();

// The variables that put flagcost.h on a compiler's include path.
Environment header_environment();

// Lists the executables and shared libraries in a build's tree.
std::vector<fs::path> programs_in(const fs::path& tree);

// Builds into the cache, or reuses what is there. Several threads and processes may share a cache.
class Builder {
public:
  Builder(const fs::path& cache, unsigned jobs);

  Build build(const BuildRequest& request) const;
  bool is_cached(const BuildRequest& request) const;

private:
  std::string key_of(const BuildRequest& request) const;
  Environment prepare_environment(const BuildRequest& request, const fs::path& folder) const;
  Build build_afresh(const BuildRequest& request, const fs::path& folder) const;

  fs::path _cache;
  unsigned _jobs;
  std::string _system_sha256; // covers what every build depends on besides its request
  TemporaryFolder _work;      // holds the compilations that this builder's builds share
};

} // namespace flagcost::build
