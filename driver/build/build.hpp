#pragma once

#include "build/toolchain.hpp"
#include "shim/setup.hpp"
#include "source/obtain.hpp"

namespace flagcost::build {

struct Job {
  const recipe::Workload* workload = nullptr;
  const source::Snapshot* source = nullptr;
  const Toolchain* toolchain = nullptr; // none: the source is a ready build, and is only copied
  recipe::FlagSet flags;
  std::uint64_t layout_seed = 0;
  double test_seconds = 0; // the limit for the test step
};

struct Build {
  std::string failure; // empty: it succeeded
  fs::path tree;       // every build's has a path of one length
  bool cached = false;
  double cpu_seconds = 0;
  std::vector<shim::Invocation> log;
};

// Variables that builds do not inherit, because they would add flags that no table shows.
const Strings& ignored_variables();

// Builds into the cache, or reuses what is there. Several threads and processes may share a cache.
class Builder {
public:
  Builder(const fs::path& cache, unsigned jobs);

  Build build(const Job& job) const;
  bool is_cached(const Job& job) const;

private:
  std::string key_of(const Job& job) const;
  Environment install_shim(const Job& job, const fs::path& folder) const;
  Build build_afresh(const Job& job, const fs::path& folder) const;

  fs::path _cache;
  unsigned _jobs;
  std::string _system;   // what every build depends on besides its job
  TemporaryFolder _work; // compilations that this builder's builds share
};

} // namespace flagcost::build
