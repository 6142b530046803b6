#pragma once

#include "report/formats/markup.hpp"

// What every page starts and ends with. A page needs no other file, and may load none.
namespace flagcost::report {

// Everything before <body>.
void add_head(Markup& html, std::string_view title);
// Everything from </main> on.
void add_foot(Markup& html);

} // namespace flagcost::report
