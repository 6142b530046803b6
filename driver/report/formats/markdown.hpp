#pragma once

#include "support/text.hpp"

// What all reports in Markdown share.
namespace flagcost::report {

// Escapes text for a heading, a list item or a table cell. It links to nothing and mentions nobody.
std::string markdown_text(std::string_view text);

// One row of a table, from cells that are escaped already.
std::string table_line(const Strings& cells);

} // namespace flagcost::report
