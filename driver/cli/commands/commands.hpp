#pragma once

#include "base/support/terminal.hpp"
#include "results/compare/compare.hpp"

#include <CLI/CLI.hpp>

namespace flagcost::cli {

constexpr int exit_done = 0;
constexpr int exit_gate_failed = 1;
constexpr int exit_bad_input = 2;
constexpr int exit_cell_failed = 3;
constexpr int exit_interrupted = 130;

// What a command does once its options are parsed. Returns the exit status.
using CommandHandler = std::function<int(const Strings& arguments)>;

// Each of these describes its command and options on `command`.
CommandHandler define_run(CLI::App& command);
CommandHandler define_test(CLI::App& command);
CommandHandler define_tune(CLI::App& command);
CommandHandler define_report(CLI::App& command);
CommandHandler define_audit(CLI::App& command);
CommandHandler define_diff(CLI::App& command);
CommandHandler define_explain(CLI::App& command);
CommandHandler define_merge(CLI::App& command);
CommandHandler define_init(CLI::App& command);
CommandHandler define_cache(CLI::App& command);
CommandHandler define_list(CLI::App& command);
CommandHandler define_doctor(CLI::App& command);

// Parses the arguments and does what they say. Throws Error.
int dispatch(const Strings& arguments);

// Adds an option that sets `value`. The help calls its argument `type`.
template <typename Value>
CLI::Option* add_value(CLI::App& command, const std::string& name, Value& value,
                       const std::string& type, const std::string& help) {
  return command.add_option(name, value, help)->type_name(type);
}

// Adds an option whose text `parse` turns into `value`.
template <typename Value, typename Parse>
CLI::Option* add_parsed(CLI::App& command, const std::string& name, Value& value, Parse parse,
                        const std::string& type, const std::string& help) {
  const auto set = [&value, parse, name](const std::string& text) {
    value = with_place(name, [&] { return parse(text); });
  };
  return command.add_option_function<std::string>(name, set, help)->type_name(type);
}

// Adds an option that may be repeated, with one value each time.
CLI::Option* add_repeated(CLI::App& command, const std::string& name, Strings& values,
                          const std::string& type, const std::string& help);

CLI::Option* add_count(CLI::App& command, const std::string& name, unsigned& count, int least,
                       int most, const std::string& help);
void add_format_option(CLI::App& command, std::string& format, const Strings& formats);
void add_cache_option(CLI::App& command, fs::path& cache);
void add_jobs_option(CLI::App& command, unsigned& jobs);

// Returns the expression as it is, or throws Error if it is malformed.
std::string checked_pattern(const std::string& expression);

// The man page and the completions are made from the options themselves, so they cannot drift.
std::string man_page(const CLI::App& app);

// Lists the completions of the last word, one per line. If there are none, the shell offers files.
std::string completions(const CLI::App& app, const Strings& words);

// Returns its subcommands, and the long names of its visible options.
Strings words_known_to(const CLI::App& command);

// The options for printing a table and gating on it, which `run` and `report` share.
struct Presentation {
  std::string format = "table";
  std::string title;
  bool samples = false;
  compare::Selection selection;
  compare::Budget budget;
  std::optional<CoreState> core; // the state that the slowdowns are to describe, if one was named

  void add_options(CLI::App& command);
  // Throws Error for options that do not go together, before any work is done.
  void check() const;
  // Prints the table and returns the exit status that follows from it.
  int present(compare::Table table) const;
};

} // namespace flagcost::cli
