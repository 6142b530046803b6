#pragma once

// A workload: where its source comes from, how it is built and run, which metrics it gives, and how
// its output is checked. Every script runs under `sh -e`.

#include "base/model/facts.hpp"
#include "base/support/enum_names.hpp"
#include "base/support/files.hpp"

namespace flagcost {

// Where a workload's source comes from. Exactly one of the first four fields is set.
struct Source {
  fs::path path;        // a folder, archive or .dsc file
  std::string debian;   // the name of a source package, which may have wildcards
  std::string url;      // the address of an archive
  std::string git;      // a repository's address or absolute path
  std::string revision; // goes with `git`
  std::string sha256;   // goes with `path` or `url`: the hash of the file, or of a folder's tree
  std::string version;  // goes with `debian`: the version to take, if the archive still has it
  fs::path recipe_file; // is left out of the source if it lies inside the source's folder
  bool takes_submodules = true; // goes with `git`
};

enum class Better : std::uint8_t { lower, higher };

constexpr auto enum_names(Better /*type*/) {
  return std::array{"lower", "higher"};
}

// How a loop of flagcost.h is measured. A trial run settles the counts that are still 0.
struct Slicing {
  double per_pass = 0;      // how many of the unit's operations a pass does; 0 if there is no loop
  std::uint64_t passes = 0; // in one run
  std::uint64_t passes_per_slice = 0;
  std::uint64_t plain_passes = 0; // in a plain run, which makes them without a break
};

// One number that each run gives. It is one row of the table.
struct Metric {
  std::string name;
  std::string unit;
  Better better = Better::lower;
  // Finds the number in the output, or is its key in a suite's report. If it is empty, flagcost
  // takes the time.
  std::string pattern;
  bool cpu_clock = false;  // the program measures the number in CPU time, not in wall time
  bool on_request = false; // it is measured only if --with names it
  Slicing slicing;
  unsigned part = 0;       // of the suite, if the row is a benchmark
  bool is_unnamed = false; // it stands for benchmarks that failed before they could be named

  // Whether it is the time of the loop of flagcost.h that has its name.
  bool is_sliced() const { return slicing.per_pass > 0; }

  // Whether it is the time of the whole run.
  bool is_run_time() const { return pattern.empty() && !is_sliced(); }

  // The factor that turns the logarithm of a value into a cost, for which higher is worse.
  double cost_sign() const { return better == Better::higher ? -1 : 1; }
};

// What must be the same in every run of every variant.
struct OutputCheck {
  bool whole_stdout = true; // apart from the numbers in the lines that metrics are read from
  std::string pattern;      // whatever this matches in the output
  Strings files;            // globs, relative to the folder of the run
  std::string script;       // runs after each run; it must succeed, and its output is compared

  // A run fails if `whole_stdout` is all that is checked, and that has only the metrics' lines.
  bool needs_result = false;

  bool checks_anything() const {
    return whole_stdout || !pattern.empty() || !files.empty() || !script.empty();
  }
};

struct BuildSteps {
  std::string script;    // if empty, the workload can only be used with prebuilt variants
  std::string unwatched; // runs after `script`, and the files that it uses are not watched
  std::string test;
  fs::path copy_to;      // the place within the build folder that the source is copied to
  fs::path installed_in; // a folder of the build whose programs and libraries are found by name
  Strings packages;      // the Debian packages that the build needs
  double usual_cpu_seconds = 0; // about what one build takes, or 0 if that is not known
};

// A server is started before each run and stopped after it.
struct Server {
  std::string start; // if empty, the workload has no server
  std::string ready;
};

struct RunSteps {
  std::string input; // runs once, before all runs
  std::string setup; // runs before each run
  Server server;
  std::string script; // the timed step; if empty, the workload is only built and audited
  bool in_build_folder = false;
  fs::path folder; // where runs start; if empty, each gets a fresh scratch folder
  fs::path recipe_folder;
  unsigned cpus = 1;          // 0 means all
  std::string cpus_parameter; // if set, the value of this parameter replaces `cpus`
};

struct Parameter {
  std::string name;
  Strings values;
};

// What a study learns about a workload: which source it really got, and where it was measured.
struct Provenance {
  std::string source; // a description for people, with the version
  std::string source_sha256;
  std::string node; // set only if the study was split between machines
  Facts node_facts; // the facts in which that node differs from the study's machine
};

// What a trial run has shown of a program whose loops of flagcost.h no recipe names. Work
// outside them is `brief` if it would matter only beside the few passes that they make by
// themselves.
enum class WorkOutsideLoops : std::uint8_t { unknown, little, brief, much };

constexpr auto enum_names(WorkOutsideLoops /*type*/) {
  return std::array{"unknown", "little", "brief", "much"};
}

// The libraries with which a program can time its own benchmarks. Such a program is a suite.
enum class HarnessId : std::uint8_t {
  automatic,
  none,
  google_benchmark,
  catch2,
  nanobench,
  pyperf,
  criterion
};

constexpr auto enum_names(HarnessId /*type*/) {
  return std::array{"auto",      "none",   "google-benchmark", "catch2",
                    "nanobench", "pyperf", "criterion"};
}

// The benchmarks of a suite that one run makes. Each part has rounds of its own.
struct SuitePart {
  HarnessId harness = HarnessId::none;
  std::string script; // takes the place of the workload's own
  // The time for each benchmark, if the harness can be told. Plain runs check that it is enough.
  double seconds = 0.01;
  double plain_seconds = 0.1;
};

struct Workload {
  std::string name;
  std::string family; // the name without its parameters: zstd for zstd:level=9
  std::string description;
  std::string note;   // what every report of it is to say
  std::string recipe; // the text that defined it
  Source source;
  BuildSteps build;
  RunSteps run;
  std::vector<Parameter> parameters;
  std::vector<Metric> metrics;
  WorkOutsideLoops outside_loops = WorkOutsideLoops::unknown;
  HarnessId suite = HarnessId::automatic; // the one that the user has named
  std::vector<SuitePart> parts;           // as a trial has found them
  OutputCheck check;
  Provenance provenance;

  bool is_run() const { return !run.script.empty(); }
  // Either all metrics are sliced, or none is.
  bool is_sliced() const { return !metrics.empty() && metrics.front().is_sliced(); }
  bool is_suite() const { return !parts.empty(); }

  // Returns a workload that runs only this part of a suite, and as yet has no rows. What a suite
  // prints holds its times, so it is not compared as a whole.
  Workload with_only(const SuitePart& part) const {
    Workload one{.name = name,
                 .build = build,
                 .run = run,
                 .parameters = parameters,
                 .parts = {part},
                 .check = check};
    one.run.script = part.script;
    one.check.whole_stdout = false;
    return one;
  }
  // Returns each part of a suite as a workload, with its rows.
  std::vector<Workload> split_into_parts() const {
    auto all = transformed(parts, [&](const SuitePart& part) { return with_only(part); });
    for (const Metric& metric : metrics) {
      all.at(metric.part).metrics.push_back(metric);
    }
    return all;
  }
};

} // namespace flagcost
