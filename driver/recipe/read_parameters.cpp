#include "recipe/read_parameters.hpp"

#include "recipe/parameters.hpp"
#include "support/pattern.hpp"
#include "support/terminal.hpp"

#include <algorithm>

namespace flagcost::recipe {
namespace {

constexpr std::size_t most_combinations = 1000;

Parameter read_parameter(const TomlTable& table, const std::string& name) {
  // Lower case keeps it apart from the variables that flagcost and the system set.
  if (!Pattern("^[a-z][a-z0-9_]*$").find(name, 0)) {
    table.refuse(name, fmt::format("'{}' cannot be a parameter; name it like level or block_size, "
                                   "in lower case",
                                   name));
  }
  Parameter parameter{name, table.values(name)};
  for (const auto& value : parameter.values) {
    if (std::ranges::count(parameter.values, value) > 1) {
      table.refuse(name, fmt::format("'{}' is listed twice; leave one out", value));
    }
    if (printable(value) != value) {
      table.refuse(name, "a value becomes part of a name; leave out control characters");
    }
  }
  return parameter;
}

} // namespace

void read_parameters(const TomlTable& table, Workload& workload) {
  const TomlTable parameters = table.table("parameters");
  std::size_t combinations = 1;
  for (const auto& name : parameters.keys()) {
    workload.parameters.push_back(read_parameter(parameters, name));
    combinations *= workload.parameters.back().values.size();
    if (combinations > most_combinations) {
      parameters.refuse(name, fmt::format("the parameters have over {} combinations; list fewer",
                                          most_combinations));
    }
  }
  if (table.has_text("cpus") && parameters.has(table.text("cpus"))) {
    workload.run.cpus_parameter = table.text("cpus");
    table.located("cpus", [&] { expand_parameters(workload); });
  } else if (table.has_text("cpus")) {
    table.refuse("cpus", "'cpus' must be a whole number without quotes, or a parameter's name");
  } else {
    workload.run.cpus = table.count("cpus", 1);
  }
}

} // namespace flagcost::recipe
