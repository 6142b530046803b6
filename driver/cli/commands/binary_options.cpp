#include "cli/commands/binary_options.hpp"

#include "base/support/interrupt.hpp"
#include "study/plan/plan.hpp"

#include <csignal>

namespace flagcost::cli {

void add_binary_options(CLI::App& command, audit::Scope& scope, Strings& debug_paths,
                        std::string& format) {
  add_parsed(command, "--scope", scope, from_name<audit::Scope>, "TEXT",
             "`all` adds PLT stubs, start-up objects and the static C runtime (default: program)")
      ->check(CLI::IsMember(all_names<audit::Scope>()));
  add_repeated(command, "--debug-dir", debug_paths, "PATH",
               "Also look in this folder or package for separate debug files");
  add_format_option(command, format, output::audit_formats);
}

void GateOptions::add_to(CLI::App& command, std::optional<std::string>& only,
                         const std::string& effect) {
  add_repeated(command, "--require", _requirements, "MITIGATION[:PERCENT]",
               fmt::format(fmt::runtime(effect), "this"))
      ->delimiter(',');
  add_repeated(
      command, "--policy", _policies, "VARIANT",
      fmt::format(fmt::runtime(effect), "what this variant promises, or what this TOML file asks"));
  add_parsed(
      command, "--only", only, std::identity(), "LIST",
      "Check only these mitigations, given with commas; `required` stands for those of the gate");
}

policy::Policy GateOptions::policy() const {
  for (const std::string& name : without(_requirements, audit::mitigation_names())) {
    if (!contains(name, ":") &&
        contains(names_of(study::built_in_catalogue().all().variants), name)) {
      fail("--require: {0} is a variant, and no mitigation; write --policy {0}", name);
    }
  }
  policy::Policy policy{transformed(_requirements, policy::parse_requirement)};
  for (const std::string& name : _policies) {
    policy.add(name, study::built_in_catalogue());
  }
  return policy;
}

int run_and_report(const std::function<policy::Conclusion(const policy::Print&)>& command,
                   const std::function<policy::Conclusion(const std::string&)>& refuse) {
  // Neither Ctrl-C nor a reader that stops early, like head, may leave unpacked files behind.
  catch_interrupts();
  std::signal(SIGPIPE, SIG_IGN);
  policy::Conclusion conclusion;
  bool has_printed = false;
  try {
    conclusion = command([&](std::string_view text) {
      has_printed = true;
      print(text);
    });
  } catch (const Interrupted&) {
    throw;
  } catch (const std::exception& error) {
    conclusion = has_printed ? policy::Conclusion{.errors = {error.what()}} : refuse(error.what());
  }
  for (const std::string& warning : conclusion.warnings) {
    fmt::print(stderr, "warning: {}\n", printable(warning));
  }
  // One bad file does not hide the others, but it does keep a gate from passing.
  for (const std::string& error : conclusion.errors) {
    fmt::print(stderr, "flagcost: {}\n", printable(error));
  }
  if (!conclusion.errors.empty()) {
    return exit_bad_input;
  }
  return conclusion.gate_failed ? exit_gate_failed : exit_done;
}

} // namespace flagcost::cli
