#pragma once

// Everything that a study leaves behind. Reports are pure functions of these values.

#include "base/model/breakage.hpp"
#include "base/model/explanation.hpp"
#include "base/model/finding.hpp"
#include "base/model/library.hpp"
#include "base/model/study.hpp"

namespace flagcost {

// A library that was rebuilt under a variant, and that the run loaded.
struct RebuiltLibrary {
  LibraryVariant recipe;
  Strings files; // those that the run loaded, by the names that programs ask for
  std::string code_sha256;
  std::vector<Finding> coverage;
};

// A part of a run's CPU time, and the file or the kernel in which it was spent.
struct TimeShare {
  static constexpr std::string_view kernel = "the kernel";

  std::string place;
  double share = 0;
};

// One workload under one variant. Its status holds for the cells of all the workload's rows, except
// that a benchmark of a suite can fail by itself.
struct BuildRecord {
  std::string workload;
  std::string variant;
  Status status = Status::missing;
  std::string reason;
  std::map<std::string, Failure> failed_rows;
  bool identical = false; // it is the same as its baseline, byte for byte
  MethodId method = MethodId::automatic;
  double build_seconds = 0;
  std::uint64_t code_bytes = 0;
  std::string programs_sha256;  // the hash of `programs`
  std::string code_sha256;      // the hash of their executable sections alone
  Strings programs;             // the files of the build that a run loads
  Strings unhardened_libraries; // all that were not rebuilt, whatever their maker gave them
  // What those of them have of the promised mitigations, as far as they could be audited.
  std::map<std::string, std::vector<Finding>> other_libraries;
  Strings own_hardening;     // the project's own hardening flags that the variant's leave in force
  std::string rust_compiler; // its version, if the build has compiled Rust
  Strings rust_flags;        // the variant's, as that compiler spells them
  Strings inputs; // the user's files that the run names and reads, each with its size and hash
  std::vector<Finding> coverage; // for the mitigations that the variant promises
  std::vector<Finding> survey;   // for every mitigation, if the variant is prebuilt
  Strings notes;
  bool failed_on_resume = false;    // it keeps its earlier numbers, and a note says what went wrong
  unsigned cores = 0;               // how many its runs had, or 0 if that is not known
  bool core_was_taken = false;      // another process was at work on the core while it was measured
  bool runs_for_fixed_time = false; // a baseline takes the same time however fast its code is

  std::vector<RebuiltLibrary> rebuilt_libraries; // `coverage` includes theirs
  std::vector<Finding> program_coverage;         // without them; is empty if there are none
  // Where a baseline's run spent the time that no flag reaches, most first. It is empty if the run
  // was not sampled.
  std::vector<TimeShare> time_not_rebuilt;

  TestRecord tests;
  std::vector<Breakage> failed_runs; // where a run, or a benchmark of a suite, was stopped
};

// The runs of the phase `measure` give the numbers. Those of the phase `plain` are unbroken runs by
// the wall clock, which check them and take their place where the two disagree.
enum class Phase : std::uint8_t { warm_up, pilot, measure, plain };

constexpr auto enum_names(Phase /*type*/) {
  return std::array{"warm-up", "pilot", "measure", "plain"};
}

struct Sample {
  double value = 0;
  double step = 0; // what its last printed digit, or one rare heavy pass of a loop, is worth
  // A sliced run also has a value for each state of the core, or 0 if it had too few such slices.
  double quiet = 0;
  double shared = 0;

  double value_in(CoreState state) const {
    return std::array{quiet, shared, value}.at(static_cast<std::size_t>(state));
  }
};

struct RunRecord {
  std::string workload;
  std::string variant;
  Phase phase = Phase::measure;
  MethodId method = MethodId::alternate;
  unsigned part = 0;       // of the suite, if the workload is one
  unsigned round = 0;      // is unique within the workload, or within that part
  unsigned round_size = 1; // a round with fewer stored runs was cut short, and does not count
  unsigned layout = 0;
  Status status = Status::ok;
  double wall_seconds = 0;
  double cpu_seconds = 0;
  std::int64_t peak_kib = 0;
  // One for each metric of the workload or the part, unless the run failed. That of a benchmark
  // that failed by itself has the value 0.
  std::vector<Sample> samples;
  std::optional<GaugeRecord> gauge;
  double loop_seconds = 0; // the part of a plain run's wall time that its loops of flagcost.h took
};

struct Results {
  Study study;
  std::map<std::pair<std::string, std::string>, BuildRecord> builds; // by workload and variant
  std::vector<RunRecord> runs;
  std::vector<Explanation> explanations;
  bool finished = false;

  void set_build(const BuildRecord& build) { builds[{build.workload, build.variant}] = build; }

  // A build that the study never reached has the status `missing`.
  BuildRecord build(const std::string& workload, const std::string& variant) const {
    if (const auto found = builds.find({workload, variant}); found != builds.end()) {
      return found->second;
    }
    return {.workload = workload,
            .variant = variant,
            .reason = "the study stopped before this point; continue it with --resume"};
  }
};

} // namespace flagcost
