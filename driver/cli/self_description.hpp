#pragma once

#include "cli/commands.hpp"

// The man page and the shells' completions come from the options themselves, so they cannot drift.
namespace flagcost::cli {

std::string man_page(const CLI::App& app);

// Lists the completions of the last word, one per line. If there are none, the shell offers files.
std::string completions(const CLI::App& app, const Strings& words);

// Returns its subcommands, and the long names of its visible options.
Strings words_known_to(const CLI::App& command);

} // namespace flagcost::cli
