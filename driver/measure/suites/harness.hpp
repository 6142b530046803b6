#pragma once

#include "base/model/status.hpp"
#include "base/model/workload.hpp"
#include "base/support/text.hpp"

#include <map>

// A suite is a program that times its own benchmarks with the help of a library, its harness. Each
// harness is one file here, and one entry in the list in harness.cpp.
namespace flagcost::suites {

// The variables in which a run finds the file for its report, and the time for one benchmark.
constexpr const char* report_variable = "FLAGCOST_REPORT";
constexpr const char* seconds_variable = "FLAGCOST_SECONDS";

// The user's call of a suite. Its words are as they stand in the script, with their quotes.
struct Call {
  std::string start; // all up to the name of the suite's program
  Strings arguments;
  bool is_of_script = false; // which is said to start a suite, and to pass its arguments on

  // Returns the call as a command, without some options and their values, and with more arguments.
  std::string with(std::string_view more, const Strings& dropped_options = {}) const;
};

// What one run says of one benchmark.
struct Benchmark {
  std::string name;
  std::string group;    // tells benchmarks of one name apart, if the harness has groups
  std::string selector; // the one that makes it run, if the report tells that
  double value = 0;     // by the wall clock
  double cpu_value = 0; // by the CPU time of its thread, if the harness tells that
  double step = 0;      // what the last printed digit of the value is worth
  std::string unit = "ns";
  std::optional<Failure> failure;
  // It stands for the benchmarks of a selector that has failed before it could name them.
  bool is_unnamed = false;
  std::string key; // is the same in every run, and unique within one; read_report sets it
};

// A *selector* is what a harness takes to run some of its benchmarks, such as a name or a number.
struct Harness {
  HarnessId id = HarnessId::none;
  Strings marks; // a program or a script that uses the harness holds one of these texts
  std::ptrdiff_t selectors_per_run = 1;
  bool selectors_are_names = false; // each is the name of its one benchmark
  bool hides_memory = false; // it takes so much itself that the peak says nothing of the benchmarks

  // A command that writes the report from which `selectors_in` takes those that the call runs. If
  // it is null, the selectors do not depend on a report.
  std::string (*listing)(const Call& call) = nullptr;
  Strings (*selectors_in)(std::string_view report) = nullptr;

  // A command that runs benchmarks briefly, and writes the report that `read` understands. With a
  // selector beyond the last, it must succeed and write no report.
  std::string (*running)(const Call& call, const Strings& selectors) = nullptr;
  // Throws Error if the report is not whole.
  std::vector<Benchmark> (*read)(std::string_view report) = nullptr;
};

extern const Harness google_benchmark;
extern const Harness catch2;
extern const Harness nanobench;
extern const Harness pyperf;
extern const Harness criterion;

const Harness& harness_with(HarnessId id);

// Returns the harness that a program or a Python script uses, or null.
const Harness* harness_of(const fs::path& file);

// Returns the key of the benchmark or test that is the `number`th of its name in its group.
std::string key_of(const auto& named, unsigned number = 1) {
  return fmt::format("{}\n{}\n{}", named.group, named.name, number);
}

void set_keys(auto& list) {
  std::map<std::string, unsigned> seen;
  for (auto& named : list) {
    named.key = key_of(named, ++seen[key_of(named)]);
  }
}

// Reads a run's report. Every benchmark in it then has a key, and a value above zero or a failure.
std::vector<Benchmark> read_report(HarnessId harness, std::string_view report);

} // namespace flagcost::suites
