#pragma once

#include "output/studies/phrases.hpp"

// Makes a report fit for readers on other machines.
namespace flagcost::output {

// Returns the shell commands that measure everything again and make this report. There may be none.
// They have no option that works only where the study ran, and take the author's files from $PWD.
Strings commands_for(const Table& table);

// A sentence that names the author's files which those commands need. It is empty if there are
// none.
std::string needed_files(const Table& table);

} // namespace flagcost::output
