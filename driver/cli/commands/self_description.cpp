#include "audit/mitigations/audit.hpp"
#include "base/support/installation.hpp"
#include "cli/commands/commands.hpp"
#include "study/plan/plan.hpp"

namespace flagcost::cli {
namespace {

std::vector<const CLI::App*> commands_of(const CLI::App& app) {
  return app.get_subcommands([](const CLI::App*) { return true; });
}

std::vector<const CLI::Option*> visible_options(const CLI::App& command) {
  return command.get_options(
      [](const CLI::Option* option) { return !option->get_group().empty(); });
}

// Reads an option's choices from its type name, such as "TEXT:{table,json}". "FILE" has none.
Strings choices_of(const CLI::Option& option) {
  const std::string type = option.get_type_name();
  const auto open = type.find('{');
  return open == std::string::npos ? Strings()
                                   : split(type.substr(open + 1, type.find('}') - open - 1), ',');
}

std::string roff(std::string_view text) {
  return "\\&" + replace_all(replace_all(replace_all(replace_all(text, "\\", "\\e"), "-", "\\-"),
                                         "'", "\\(aq"),
                             "`", "\\(ga");
}

std::string man_section(const CLI::App& command) {
  std::string text =
      fmt::format(".SS flagcost {}\n{}.\n", command.get_name(), roff(command.get_description()));
  for (const CLI::Option* option : visible_options(command)) {
    if (option == command.get_help_ptr()) {
      continue;
    }
    const Strings choices = choices_of(*option);
    const std::string value =
        choices.empty() ? split(option->get_type_name(), ':').front() : join(choices, "|");
    const std::string names =
        option->get_positional()
            ? option->get_name(true)
            : replace_all(split(option->get_name(false, true), '{').front(), ",", ", ");
    text +=
        fmt::format(".TP\n\\fB{}\\fR \\fI{}\\fR\n{}\n", roff(names),
                    option->get_positional() || option->get_expected_min() == 0 ? "" : roff(value),
                    roff(option->get_description()));
  }
  text += ".PP\n.EX\n";
  for (const auto& line : lines(command.get_footer())) {
    text += roff(line) + '\n';
  }
  return text + ".EE\n";
}

Strings values_for(const CLI::Option& option) {
  const std::string type = option.get_type_name();
  if (type == "VARIANT" || type == "WORKLOAD") {
    const recipe::Catalogue catalogue = study::built_in_catalogue();
    return type == "VARIANT" ? names_of(catalogue.all().variants)
                             : names_of(catalogue.all().workloads);
  }
  if (type == "METHOD") {
    return all_names<MethodId>();
  }
  return type.starts_with("MITIGATION") ? audit::mitigation_names() : choices_of(option);
}

Strings candidates_for(const CLI::App& app, const Strings& words) {
  const auto commands = commands_of(app);
  const auto command = std::ranges::find(commands, words.front(), &CLI::App::get_name);
  if (words.size() == 1 || command == commands.end()) {
    return words_known_to(app);
  }
  const std::string& before = words[words.size() - 2];
  const CLI::Option* option =
      before.starts_with('-') ? (*command)->get_option_no_throw(before) : nullptr;
  if (option && option->get_expected_min() > 0) {
    return values_for(*option);
  }
  if (words.back().starts_with('-')) {
    return words_known_to(**command);
  }
  return words.front() == "run" ? names_of(study::built_in_catalogue().all().studies) : Strings();
}

} // namespace

Strings words_known_to(const CLI::App& command) {
  Strings known = transformed(commands_of(command), &CLI::App::get_name);
  for (const CLI::Option* option : visible_options(command)) {
    for (const auto& name : option->get_lnames()) {
      known.push_back("--" + name);
    }
  }
  return known;
}

std::string man_page(const CLI::App& app) {
  std::string text = fmt::format(R"(.TH FLAGCOST 1 "" "flagcost {}"
.SH NAME
flagcost \- measure what hardening flags cost, and check that they are in the binary
.SH SYNOPSIS
.B flagcost
.I COMMAND
.RI [ OPTION ]...
.SH DESCRIPTION
flagcost rebuilds workloads under sets of flags, checks each build by disassembly, measures the
builds against each other and prints them side by side.
Reports go to standard output, and progress and warnings to standard error.
.PP
A recipe runs commands with your rights, as a Makefile does.
So do
.B explain
and
.BR "run \-\-resume" ,
which take their commands from a result file.
.BR report ", " merge ", " audit " and " diff
never run anything.
.SH COMMANDS
)",
                                 program_version());
  for (const CLI::App* command : commands_of(app)) {
    text += man_section(*command);
  }
  return text + R"(.SH EXIT STATUS
.TP
0
Done.
.TP
1
A gate failed (\-\-budget, \-\-require, \-\-policy), or diff found a regression.
.TP
2
Bad usage or input.
.TP
3
Done, but a cell failed or its flags were not applied. This wins over 1.
.TP
130
Interrupted.
.SH ENVIRONMENT
.TP
.B XDG_CACHE_HOME
Holds the default cache, flagcost/. Without it, ~/.cache does.
.TP
.B TMPDIR
Holds each run's scratch folder, and the code that is unpacked from packages and images.
.TP
.B NO_COLOR
Switches colour off.
.SH SEE ALSO
The manual, in share/doc/flagcost/ below the prefix of the installation.
)";
}

std::string completions(const CLI::App& app, const Strings& words) {
  std::string text;
  for (const auto& candidate : words.empty() ? Strings() : candidates_for(app, words)) {
    text += candidate.starts_with(words.back()) ? candidate + '\n' : "";
  }
  return text;
}

} // namespace flagcost::cli
