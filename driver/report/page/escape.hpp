#pragma once

#include <string>
#include <string_view>

// Foreign text that stays text. In every form, control characters, marks that change the direction
// of writing and bytes that are not UTF-8 become visible escapes.
namespace flagcost::report::page {

// For HTML and XML, between tags or in a quoted attribute. Keeps line breaks and tabs.
std::string markup_text(std::string_view text);

// One line, for a heading, a list item or a table's cell. It links to nothing and mentions nobody.
std::string markdown_text(std::string_view text);
// A fenced block of shell commands, with its final line break.
std::string markdown_block(std::string_view text);

// One line, quoted if need be. An apostrophe goes before what a spreadsheet would calculate.
std::string csv_field(std::string_view text);

} // namespace flagcost::report::page
