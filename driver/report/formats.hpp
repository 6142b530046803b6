#pragma once

#include "report/table.hpp"
#include "support/terminal.hpp"

namespace flagcost::report {

std::string to_text(const Table& table, const TerminalStyle& style);
std::string to_json(const Table& table);

} // namespace flagcost::report
