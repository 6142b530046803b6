#pragma once

#include "recipe/recipe.hpp"
#include "support/error.hpp"

#include <toml++/toml.h>

namespace flagcost::recipe {

// Parses a file as editors save it. Throws Error with file, line and column.
toml::table parse_toml_file(const fs::path& path);

// Typed access to one table, with errors that point at the offending key or value.
class TomlTable {
public:
  explicit TomlTable(const toml::table& table) : _table(&table) {}

  // Refuses every other key, naming the nearest valid one.
  void allow_only(const Strings& keys) const;
  void require(std::string_view key, std::string_view example) const;

  bool has(std::string_view key) const { return _table->contains(key); }
  bool has_table(std::string_view key) const { return (*_table)[key].is_table(); }
  bool has_text(std::string_view key) const { return (*_table)[key].is_string(); }
  Strings keys() const; // in the order written

  // An absent key gives an empty value, or the fallback.
  std::string text(std::string_view key) const;
  std::string choice(std::string_view key, const Strings& choices) const; // fallback: the first
  bool boolean(std::string_view key, bool fallback) const;
  unsigned count(std::string_view key, unsigned fallback) const;
  std::vector<Reference> references(std::string_view key) const; // a string or an array of them
  Strings texts(std::string_view key) const;
  Strings values(std::string_view key) const;       // an array of strings and numbers, as text
  Strings words(std::string_view key) const;        // an array, or a string split as a shell would
  fs::path path(const std::string& relative) const; // from the recipe's folder
  TomlTable table(std::string_view key) const;
  std::vector<TomlTable> tables(std::string_view key) const;

  std::string as_toml() const;
  fs::path file() const { return fs::absolute(*_table->source().path); }

  // Of the key, or of the table where the key is absent.
  std::string place(std::string_view key = {}) const;
  [[noreturn]] void refuse(std::string_view key, std::string_view problem) const;

  // Calls `read`, and gives any Error from it the place of `key`.
  template <typename Read>
  auto located(std::string_view key, const Read& read) const {
    try {
      return read();
    } catch (const Error& error) {
      refuse(key, error.what());
    }
  }

private:
  const toml::table* _table;
};

} // namespace flagcost::recipe
