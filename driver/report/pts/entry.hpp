#pragma once

#include "report/page/markup.hpp"
#include "report/pts/document.hpp"
#include "report/table.hpp"

// An <Entry>, both ways. What the format has no place for, such as the paired estimate, travels in
// its JSON, and is believed only while the values are those that it was made from.
namespace flagcost::report::pts {

struct Entry {
  Cell cell;
  double baseline_value = 0; // that the cell's slowdown, if it has one, refers to
  std::string remark;
};

Entry read_entry(const Document& document, const pugi::xml_node& node, const Metric& metric,
                 double precision);

void write_entry(page::Markup& xml, const Table& table, const Row& row, std::size_t column);

} // namespace flagcost::report::pts
