#pragma once

#include "base/recipe/recipe.hpp"

#include <toml++/toml.h>

namespace flagcost::recipe {

// Throws Error with file, line and column.
toml::table parse_toml_file(const fs::path& path, std::size_t most_mebibytes = 4);

// Typed access to one table. Its errors point at the offending key or value.
class TomlTable {
public:
  explicit TomlTable(const toml::table& table) : _table(&table) {}

  // Refuses every other key, naming the nearest valid one.
  void allow_only(const Strings& keys) const;
  // Refuses the table if the key is absent or empty, showing `example` as its value.
  void require(std::string_view key, std::string_view example) const;

  bool has(std::string_view key) const { return _table->contains(key); }
  bool has_table(std::string_view key) const { return (*_table)[key].is_table(); }
  bool has_text(std::string_view key) const { return (*_table)[key].is_string(); }
  Strings keys() const; // in the order written

  // For an absent key these return an empty value, the fallback or the first choice.
  std::string text(std::string_view key) const;
  std::string choice(std::string_view key, const Strings& choices) const;
  bool boolean(std::string_view key, bool fallback) const;
  unsigned count(std::string_view key, unsigned fallback) const;
  double positive_number(std::string_view key) const;            // the key must be there
  std::string date(std::string_view key) const;                  // as 2027-03-01
  std::vector<Reference> references(std::string_view key) const; // a string or an array of them
  Strings texts(std::string_view key) const;                     // the same, without places
  Strings values(std::string_view key) const; // an array of strings and numbers, as text
  Strings words(std::string_view key) const;  // an array, or a string split as a shell would
  TomlTable table(std::string_view key) const;
  std::vector<TomlTable> tables(std::string_view key) const; // a table or an array of them

  std::string as_toml() const;
  fs::path file() const { return fs::absolute(*_table->source().path); }
  // Paths in a recipe start from the folder of its file.
  fs::path path(const std::string& relative) const { return file().parent_path() / relative; }

  // Where the key is written, or where the table starts if the key is absent.
  std::string place(std::string_view key) const;

  // Throws Error with the place of the key.
  template <typename... Args>
  [[noreturn]] void refuse(std::string_view key, fmt::format_string<Args...> problem,
                           Args&&... args) const {
    fail("{}: {}", place(key), fmt::format(problem, std::forward<Args>(args)...));
  }

  // Calls `read`, and adds the place of the key to any Error that it throws.
  template <typename Read>
  auto located(std::string_view key, const Read& read) const {
    return with_place(place(key), read);
  }

private:
  const toml::table* _table;
};

} // namespace flagcost::recipe
