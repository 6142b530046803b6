#pragma once

#include "base/support/markup.hpp"
#include "results/compare/table.hpp"

#include <nlohmann/json.hpp>
#include <pugixml.hpp>

namespace flagcost::compare::phoronix {

using Json = nlohmann::json;

// A parsed composite.xml. The constructor throws Error unless the file is well-formed, has the
// current schema, and is within the limits on size and nesting.
class Composite {
public:
  explicit Composite(const fs::path& file);

  pugi::xml_node root() const { return _xml.document_element(); }

  // Returns the trimmed text of the child with this name, which is empty if there is no such child.
  std::string text(const pugi::xml_node& parent, const char* name) const;
  // Returns the object in the child <JSON>, or an empty object if there is none.
  Json json(const pugi::xml_node& parent) const;

  // Throws Error with the file's name and the node's line.
  [[noreturn]] void refuse(const pugi::xml_node& node, const std::string& cause) const;

private:
  [[noreturn]] void refuse_at(std::ptrdiff_t offset, const std::string& cause) const;
  void check_shape() const;

  std::string _name;
  std::string _bytes;
  pugi::xml_document _xml;
  bool _has_lines = true; // pugixml's offsets fit the file only if that is in UTF-8
};

// Returns the member's text, which is empty if the member is absent or is not a string.
std::string text_in(const Json& object, const char* key);

// Reads and writes the <System> and <Entry> elements of a composite.xml. What the format has no
// place for, such as a paired estimate, travels in their JSON. An entry's JSON is used only while
// its value is still the one that the JSON was made from.

// Adds a column and a result set to the table. `system` is null if the file does not describe it.
void read_system(const Composite& composite, const pugi::xml_node& system,
                 const std::string& identifier, Table& table);
void write_system(Markup& xml, const Table& table, std::size_t column);

struct Entry {
  Cell cell;
  double baseline_value = 0; // the value that the cell's slowdown, if it has one, was computed from
  std::string note;
};

Entry read_entry(const Composite& composite, const pugi::xml_node& node, const Metric& metric,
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

} // namespace flagcost::compare::phoronix
