#pragma once

#include "cli/commands/commands.hpp"
#include "output/audits/formats.hpp"

#include <unistd.h>

// What `audit` and `diff` share.
namespace flagcost::cli {

// --require, --policy and --only.
class GateOptions {
public:
  // `effect` is their help, with {} for what is required.
  void add_to(CLI::App& command, std::optional<std::string>& only, const std::string& effect);
  bool are_given() const { return !_requirements.empty() || !_policies.empty(); }
  // Throws Error.
  policy::Policy policy() const;

private:
  Strings _requirements;
  Strings _policies;
};

void add_binary_options(CLI::App& command, audit::Scope& scope, Strings& debug_paths,
                        std::string& format);

// Runs the command, prints its errors and warnings, and returns the exit status. If the command
// throws before it has printed anything, `refuse` gets the error to make a report of it.
int run_and_report(const std::function<policy::Conclusion(const policy::Print&)>& command,
                   const std::function<policy::Conclusion(const std::string&)>& refuse);

} // namespace flagcost::cli
