#pragma once

#include "report/table.hpp"

namespace flagcost::report {

// Over the rows that every column has, with workloads weighted equally. A column with no slowdown
// at all is left out instead.
void add_geomeans(Table& table);

// Whether the mean rests on a build whose audit gave a verdict that `matters`.
bool geomean_rests_on(const Table& table, std::size_t column, bool (*matters)(AuditVerdict));

// One sentence on what the mean covers, or why there is none.
std::string geomean_note(const Table& table);

} // namespace flagcost::report
