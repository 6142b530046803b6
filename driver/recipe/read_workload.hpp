#pragma once

#include "recipe/recipe.hpp"

// Makes workloads from what users write in recipes and options. Every function throws Error.
namespace flagcost::recipe {

class TomlTable;

Workload read_workload(const std::string& name, const TomlTable& table);

// A workload that builds a Debian package by its own rules, unpacks the result and runs nothing.
// `package` is a name, or the path from `folder` to a .dsc file or an unpacked source.
Workload debian_workload(const std::string& package, const fs::path& folder);

// Reads NAME:UNIT:lower|higher:PATTERN, or the word `time`.
Metric metric_from_option(const std::string& text);

// The metric of a workload that names none: the time of the run.
inline Metric time_metric() {
  return {.name = "time", .unit = "s"};
}

} // namespace flagcost::recipe
