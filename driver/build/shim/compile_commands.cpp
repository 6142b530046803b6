#include "build/shim/command_line.hpp"
#include "build/shim/setup.hpp"

#include <nlohmann/json.hpp>

namespace flagcost::shim {
namespace {

// Tools that read the database expect each command to compile one file.
Strings arguments_for(const Invocation& invocation, const fs::path& source) {
  if (invocation.sources.size() == 1) {
    return invocation.arguments;
  }
  Strings words = {invocation.arguments.front()};
  const CommandLine line(Strings(invocation.arguments.begin() + 1, invocation.arguments.end()));
  for (const auto& argument : line.arguments()) {
    if (!argument.is_source() || invocation.directory / argument.value == source ||
        (invocation.directory / argument.value).lexically_normal() == source) {
      append(words, argument.words);
    }
  }
  return words;
}

} // namespace

std::string compile_commands(const std::vector<Invocation>& log) {
  auto entries = nlohmann::json::array();
  for (const auto& invocation : log) {
    for (std::size_t i = 0; i < invocation.sources.size(); ++i) {
      nlohmann::json entry = {{"directory", invocation.directory.string()},
                              {"file", invocation.sources[i].string()},
                              {"arguments", arguments_for(invocation, invocation.sources[i])}};
      if (invocation.outputs.size() == invocation.sources.size()) {
        entry["output"] = invocation.outputs[i].string();
      }
      entries.push_back(std::move(entry));
    }
  }
  return entries.dump(2, ' ', false, nlohmann::json::error_handler_t::replace) + "\n";
}

} // namespace flagcost::shim
