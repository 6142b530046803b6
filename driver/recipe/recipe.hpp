#pragma once

#include "model/source.hpp"
#include "support/text.hpp"

#include <cstdint>
#include <map>

// Recipes as typed values. docs/recipes.md describes their TOML.
namespace flagcost::recipe {

// A name that is looked up later, and where it was written: "file:line:column", or an option.
struct Reference {
  std::string name;
  std::string place;
};

// What one table of a variant or study says, for all compilers or for some.
struct Spelling {
  Strings flags;
  Strings link_flags;
  std::vector<fs::path> link_sources;
  std::optional<Strings> mitigations; // none given: those that the flags imply
  std::string unsupported;            // why this compiler has no such flags
};

// By "" (every compiler), "gcc" or "clang-14". All that match a compiler apply, in that order.
using Spellings = std::map<std::string, Spelling>;

struct Variant {
  std::string name;
  std::string description;
  std::string compiler; // empty: the study's
  Strings settings;     // of the running process, such as "ssbd"
  std::vector<Reference> includes;
  Spellings spellings;
  std::map<std::string, std::string> conflicts; // another mitigation, and why it cannot be added
  std::string text;                             // the recipe, as TOML
};

enum class Better : std::uint8_t { lower, higher };

struct Metric {
  std::string name;
  std::string unit;
  Better better = Better::lower;
  std::string pattern; // empty: the run's time
  bool cpu_clock = false;
  bool on_request = false;
};

// What must be the same in every run of every variant.
struct OutputCheck {
  bool whole_stdout = true; // without the numbers in the lines that metrics come from
  std::string pattern;      // what this matches in the output
  Strings files;            // globs, from the folder of the run

  bool checks_anything() const { return whole_stdout || !pattern.empty() || !files.empty(); }
};

// Started for each run, and stopped after it.
struct Server {
  std::string start; // empty: there is none
  std::string ready;
};

struct Parameter {
  std::string name;
  Strings values;
};

// Scripts run under `sh -e`. Only `run` is timed.
struct Workload {
  std::string name;
  std::string description;
  Source source;
  fs::path copy_to; // within the build folder
  Strings packages;
  std::string build; // empty: it is for ready builds only
  std::string test;
  fs::path installed_in; // within the build folder: its programs and libraries are found by name
  std::string input;
  std::string setup;
  Server server;
  std::string run; // empty: it is only built and audited
  std::string verify;
  bool run_in_build_folder = false;
  fs::path run_folder;        // not empty: runs start there
  unsigned cpus = 1;          // 0: all
  std::string cpus_parameter; // not empty: that gives `cpus`
  std::vector<Parameter> parameters;
  fs::path recipe_folder;
  std::vector<Metric> metrics;
  OutputCheck check;
  std::string text;
};

struct Study {
  std::string name;
  std::string description;
  Spellings spellings;
  std::vector<Reference> workloads;
  std::vector<Reference> variants;
  std::vector<Workload> packages; // that are only built and audited
  std::string text;
};

// Single flags, and the mitigations that each promises.
using Implications = std::map<std::string, Strings>;

// The definitions of one file, in the order written.
struct File {
  std::vector<Variant> variants;
  std::vector<Workload> workloads;
  std::vector<Study> studies;
  Implications implications;
};

// The row of a workload that names none.
inline Metric time_metric() {
  return {.name = "time", .unit = "s"};
}

// Throws Error with file, line and column. `mitigations` are the names that may be promised.
File read_recipe_file(const fs::path& path, const Strings& mitigations);

// From NAME:UNIT:lower|higher:PATTERN, or `time`. Throws Error.
Metric metric_from_option(const std::string& text);

// Throws Error unless the name can stand in a command line and a table.
void check_name(std::string_view name);

} // namespace flagcost::recipe
