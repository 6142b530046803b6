#pragma once

#include "output/studies/phrases.hpp"

// Makes a report fit for readers on other machines.
namespace flagcost::output {

// Only the person who ran a study can follow advice on options, or open a log in its cache. So all
// messages give those in a later clause or sentence of their own, which this takes out.
std::string without_advice(std::string text);
// Takes out local paths too.
std::string for_posting(const std::string& text);

// Returns the shell commands that measure everything again and make this report. There may be none.
// They have no option that works only where the study ran, and take the author's files from $PWD.
Strings commands_for(const Table& table);

// A sentence that names the author's files which those commands need. It is empty if there are
// none.
std::string needed_files(const Table& table);

} // namespace flagcost::output
