#include "base/recipe/recipe.hpp"
#include "base/support/pattern.hpp"

#include <charconv>

namespace flagcost::recipe {
namespace {

unsigned cpus_from(const std::string& value, const Workload& workload) {
  unsigned cpus = 0;
  const char* end = value.data() + value.size();
  if (const auto read = std::from_chars(value.data(), end, cpus);
      read.ec != std::errc() || read.ptr != end) {
    fail("{} takes its cores from '{}', so '{}' must be a whole number", workload.name,
         workload.run.cpus_parameter, value);
  }
  return cpus;
}

} // namespace

void choose_value(Workload& workload, const Reference& choice) {
  const std::string name = split(choice.name, '=').front();
  if (workload.parameters.empty()) {
    fail("{}: {} has no parameter '{}'; it has none at all", choice.place, workload.name, name);
  }
  require_known(name, names_of(workload.parameters), "{}: {} has no parameter '{}'", choice.place,
                workload.name, name);
  Parameter* const found = find_by(workload.parameters, name, &Parameter::name);
  if (choice.name.size() <= name.size() + 1) {
    fail("{}: '{}' needs a value, as in {}={}", choice.place, name, name, found->values.front());
  }
  found->values = {choice.name.substr(name.size() + 1)};
}

std::vector<Workload> expand_parameters(const Workload& workload) {
  std::vector<Workload> all{workload};
  all.front().family = workload.name;
  for (std::size_t i = 0; i < workload.parameters.size(); ++i) {
    const auto& [name, values] = workload.parameters[i];
    for (const auto& partial : std::exchange(all, {})) {
      for (const auto& value : values) {
        Workload& one = all.emplace_back(partial);
        one.name += fmt::format(":{}={}", name, value);
        one.parameters[i].values = {value};
        one.run.cpus = name == one.run.cpus_parameter ? cpus_from(value, workload) : one.run.cpus;
      }
    }
  }
  return all;
}

std::map<std::string, std::string> values_named_in(const std::string& script,
                                                   const Workload& workload) {
  std::map<std::string, std::string> named;
  for (const auto& [name, values] : workload.parameters) {
    // Within $((...)), a variable needs no $ of its own.
    const Pattern use(fmt::format(R"((\$\{{?|\$\(\(.*\b){}\b)", name));
    if (std::ranges::any_of(lines(script),
                            [&](const auto& line) { return use.find(line, 0).has_value(); })) {
      named[name] = values.front();
    }
  }
  return named;
}

} // namespace flagcost::recipe
