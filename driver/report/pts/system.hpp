#pragma once

#include "report/page/markup.hpp"
#include "report/pts/document.hpp"
#include "report/table.hpp"

// A <System>, both ways.
namespace flagcost::report::pts {

// Adds its column and origin to the table, and returns the column's number.
std::size_t read_system(const Document& document, const pugi::xml_node& system,
                        const std::string& identifier, Table& table);

void write_system(page::Markup& xml, const Table& table, std::size_t column);

// The name of a column as it stands in the file.
std::string identifier_of(const std::string& name);

// "2025-03-01 10:00:00", from that or from ISO 8601.
std::string time_stamp(const std::string& time);

// In ASCII, so that no escaping for XML changes it.
std::string json_text(const Json& json);

} // namespace flagcost::report::pts
