#pragma once

#include "report/formats/markup.hpp"
#include "report/formats/pts/document.hpp"
#include "report/table.hpp"

// Reads and writes the <System> and <Entry> elements of a composite.xml. What the format has no
// place for, such as a paired estimate, travels in their JSON. An entry's JSON is used only while
// its value is still the one that the JSON was made from.
namespace flagcost::report::pts {

// Adds a column and a result set to the table. `system` is null if the file does not describe it.
void read_system(const Document& document, const pugi::xml_node& system,
                 const std::string& identifier, Table& table);
void write_system(Markup& xml, const Table& table, std::size_t column);

struct Entry {
  Cell cell;
  double baseline_value = 0; // the value that the cell's slowdown, if it has one, was computed from
  std::string note;
};

Entry read_entry(const Document& document, const pugi::xml_node& node, const Metric& metric,
                 double precision);
void write_entry(Markup& xml, const Table& table, const Row& row, std::size_t column);

// Spells a column's name as the file holds it.
inline std::string identifier_of(const std::string& name) {
  return std::string(trim(printable(name)));
}

// Turns an ISO 8601 time into the form "2025-03-01 10:00:00", and leaves that form as it is.
inline std::string time_stamp(const std::string& time) {
  return replace_all(replace_all(time, "T", " "), "Z", "");
}

// Writes JSON in ASCII, so that making it printable does not change it.
inline std::string json_text(const Json& json) {
  return json.dump(-1, ' ', true, Json::error_handler_t::replace);
}

} // namespace flagcost::report::pts
