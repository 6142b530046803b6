#pragma once

#include "output/studies/phrases.hpp"

// The parts of a report for a mail or a commit message: ASCII, in 72 columns.
namespace flagcost::output {

constexpr std::size_t most_mail_lines = 24;

// Lays out a paragraph, which begins with `bullet` and is indented as far. A word that is longer
// than a line is broken.
std::string mail_paragraph(const std::string& text, std::string_view bullet = "");

// Names the compilers, the machines and the date, in one sentence.
std::string describe_setup(const Table& table);

} // namespace flagcost::output
