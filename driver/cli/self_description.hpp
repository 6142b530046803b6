#pragma once

#include "cli/commands.hpp"

// The man page and the shells' completions come from the options themselves, so they cannot drift.
namespace flagcost::cli {

std::string man_page(const CLI::App& app);

// What may stand in place of the last word, one per line. None means a file's name.
std::string completions(const CLI::App& app, const Strings& words);

// Its commands, and the long names of its visible options.
Strings words_known_to(const CLI::App& command);

} // namespace flagcost::cli
