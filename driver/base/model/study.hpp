#pragma once

#include "base/model/core_state.hpp"
#include "base/model/layout.hpp"
#include "base/model/tuning.hpp"
#include "base/model/variant.hpp"
#include "base/model/workload.hpp"

// A study: workloads times variants, and how they are measured.
namespace flagcost {

// The largest table that a study may plan or a file may hold.
constexpr std::size_t most_columns = 1000;
constexpr std::size_t most_cells = 1'000'000;

// The measuring methods. `automatic` is no method: it means that none has been chosen.
enum class MethodId : std::uint8_t { automatic, alternate, lockstep, slices };

constexpr auto enum_names(MethodId /*type*/) {
  return std::array{"auto", "alternate", "lockstep", "slices"};
}

// How rounds become a slowdown. A file keeps the estimator of the release that wrote it, and so its
// numbers.
enum class Estimator : std::uint8_t { format_3, current };

constexpr auto enum_names(Estimator /*type*/) {
  return std::array{"format-3", "format-4"};
}

// A run hangs if it takes this many times as long as its baseline's. The slowest flags make a
// program some twenty times as slow.
inline constexpr double most_slowdown = 50;

struct MeasureSettings {
  double precision = 0.01; // if 0, measuring uses all of max_seconds
  double max_seconds = 30; // for each workload
  unsigned runs = 0;       // if above 0, exactly this many rounds are run instead
  double timeout_seconds = 60;
  bool timeout_follows_baseline = true; // so that `timeout_seconds` is only the least
  MethodId method = MethodId::automatic;
  CoreState core = CoreState::quiet; // the state that the headline numbers are to describe
  unsigned layouts = 0; // 0 means as many as the precision needs, and 1 only what the build made
  std::uint64_t seed = 0;
  bool watches_files = true; // of builds and of first runs
  Estimator estimator = Estimator::current;
  // These two come from the options of the report, and are not stored.
  std::string rows;             // a pattern; of a suite, only the rows that match it are run
  std::optional<double> budget; // a row that is clearly above or below it needs no more rounds

  // The time limit for a test suite, and for generating input.
  double long_step_seconds() const { return 30 * timeout_seconds; }
};

// One of the parts into which a study's workloads were split.
struct Shard {
  unsigned number = 1; // counts from 1
  unsigned count = 1;
  std::size_t workloads = 0; // in all shards together
  std::string plan_sha256;   // is the same in all shards of one split, and empty in a whole study

  bool is_split() const { return !plan_sha256.empty(); }
};

struct Study {
  std::string name;
  std::string label;
  std::string title;   // of its reports; if empty, they are named after the project
  std::string recipe;  // the text that defined it
  std::string started; // in UTC
  std::string program_version;
  Strings command_line;
  std::string cache;
  MeasureSettings settings;
  Facts machine;
  std::vector<Variant> variants; // each baseline comes before the variants that it serves
  std::vector<Workload> workloads;
  Shard shard;
  Tuning tuning;
  bool only_tests = false; // it comes from `flagcost test`, and measures nothing

  // The variant must exist.
  const Variant& variant(std::string_view wanted) const {
    return *find_by(variants, wanted, &Variant::name);
  }
  // The compilers and assemblers of all variants.
  Strings tools() const {
    Strings all;
    for (const auto& one : variants) {
      append(all, {one.tools.compiler, one.tools.assembler});
    }
    return all;
  }
};

} // namespace flagcost
