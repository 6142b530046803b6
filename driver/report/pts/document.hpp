#pragma once

#include "support/files.hpp"

#include <nlohmann/json.hpp>
#include <pugixml.hpp>

namespace flagcost::report::pts {

using Json = nlohmann::json;

// A well-formed composite.xml of today's schema, within the limits. Throws Error otherwise.
class Document {
public:
  explicit Document(const fs::path& file);

  pugi::xml_node root() const { return _xml.document_element(); }

  // The trimmed text of the child of this name; empty if there is none.
  std::string text(const pugi::xml_node& parent, const char* name) const;
  // The object in the child <JSON>; an empty one if there is none.
  Json json(const pugi::xml_node& parent) const;

  [[noreturn]] void refuse(const pugi::xml_node& node, const std::string& cause) const;

private:
  [[noreturn]] void refuse_at(std::ptrdiff_t offset, const std::string& cause) const;
  void check_shape() const;

  std::string _name;
  std::string _bytes;
  pugi::xml_document _xml;
  bool _has_lines = true; // offsets are those of the file only if that is in UTF-8
};

// The member's text, or empty if it is absent or no text.
std::string text_in(const Json& object, const char* key);

} // namespace flagcost::report::pts
