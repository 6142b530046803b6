#pragma once

#include "support/files.hpp"

#include <nlohmann/json.hpp>
#include <pugixml.hpp>

namespace flagcost::report::pts {

using Json = nlohmann::json;

// A parsed composite.xml. The constructor throws Error unless the file is well-formed, has the
// current schema, and is within the limits on size and nesting.
class Document {
public:
  explicit Document(const fs::path& file);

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

} // namespace flagcost::report::pts
