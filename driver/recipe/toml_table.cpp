#include "recipe/toml_table.hpp"

#include "support/shell_words.hpp"

#include <fmt/ostream.h>

#include <cmath>

namespace flagcost::recipe {
namespace {

std::string place_of(const toml::source_region& region) {
  return fmt::format("{}:{}:{}", region.path ? *region.path : "", region.begin.line,
                     region.begin.column);
}

[[noreturn]] void wrong_type(const toml::node& node, std::string_view key, std::string_view type) {
  fail("{}: '{}' must be {}", place_of(node.source()), key, type);
}

std::string string_of(const toml::node& node, std::string_view key, std::string_view type) {
  const auto text = node.value_exact<std::string>();
  if (!text || text->find('\0') != std::string::npos) {
    wrong_type(node, key, type);
  }
  return *text;
}

} // namespace

toml::table parse_toml_file(const fs::path& path) {
  constexpr std::size_t largest_recipe = std::size_t{4} << 20U;
  constexpr std::ptrdiff_t most_dots = 1000;
  const std::string text = read_file(path, largest_recipe + 1);
  if (text.size() > largest_recipe) {
    fail("{}: larger than 4 MiB, the limit for a recipe", path.string());
  }
  // The parser limits the nesting of values, but would overflow the stack on a.a.a... as a key.
  std::size_t number = 0;
  for (const auto& line : lines(text)) {
    if (++number; std::ranges::count(line, '.') > most_dots) {
      fail("{}:{}:1: a line may have at most {} dots, which limits how deep keys nest; split it",
           path.string(), number, most_dots);
    }
  }
  try {
    return toml::parse(text, path.string());
  } catch (const toml::parse_error& error) {
    const std::string_view cause = error.description();
    std::string_view remedy = "recipes are TOML, as in key = \"value\"";
    if (contains(cause, "utf-8")) {
      remedy = "save it as UTF-8, and not as UTF-16 or Latin-1";
    } else if (contains(cause, "escape")) {
      remedy = "put text with backslashes in 'single quotes'";
    }
    fail("{}: {}; {}", place_of(error.source()), cause, remedy);
  }
}

void TomlTable::allow_only(const Strings& keys) const {
  for (const auto& key : this->keys()) {
    require_known(key, keys, "{}: unknown key '{}'", place(key), key);
  }
}

void TomlTable::require(std::string_view key, std::string_view example) const {
  if (!has(key) || (*_table)[key] == "") {
    refuse(key, "'{0}' is missing; add a line like {0} = {1}", key, example);
  }
}

Strings TomlTable::keys() const {
  Strings keys;
  for (const auto& [key, node] : *_table) {
    keys.emplace_back(key.str());
  }
  std::ranges::sort(keys, std::less(), [&](const std::string& key) {
    return _table->find(key)->first.source().begin;
  });
  return keys;
}

std::string TomlTable::text(std::string_view key) const {
  return has(key) ? string_of(_table->at(key), key, "a string in quotes") : "";
}

std::string TomlTable::choice(std::string_view key, const Strings& choices) const {
  if (!has(key)) {
    return choices.front();
  }
  require_known(text(key), choices, "{}: '{}' cannot be '{}'", place_of(_table->at(key).source()),
                key, text(key));
  return text(key);
}

bool TomlTable::boolean(std::string_view key, bool fallback) const {
  if (has(key) && !_table->at(key).is_boolean()) {
    wrong_type(_table->at(key), key, "true or false, without quotes");
  }
  return (*_table)[key].value_or(fallback);
}

unsigned TomlTable::count(std::string_view key, unsigned fallback) const {
  if (has(key) && !(_table->at(key).is_integer() && _table->at(key).value<unsigned>())) {
    wrong_type(_table->at(key), key, "a whole number from 0 up, without quotes");
  }
  return (*_table)[key].value_or(fallback);
}

double TomlTable::positive_number(std::string_view key) const {
  const double number = _table->at(key).value_or(0.0);
  if (std::isnan(number) || number < 1e-12 || number > 1e12) {
    wrong_type(_table->at(key), key, "a number from 1e-12 to 1e12, without quotes");
  }
  return number;
}

std::string TomlTable::date(std::string_view key) const {
  if (has(key) && !_table->at(key).is_date()) {
    wrong_type(_table->at(key), key, "a date like 2027-03-01, without quotes");
  }
  return has(key) ? fmt::to_string(fmt::streamed(*_table->at(key).value<toml::date>())) : "";
}

std::vector<Reference> TomlTable::references(std::string_view key) const {
  std::vector<Reference> result;
  const auto add = [&](const toml::node& node) {
    result.push_back(
        {string_of(node, key, R"(a list of strings, like ["a", "b"])"), place_of(node.source())});
  };
  if (const auto* array = _table->get_as<toml::array>(key)) {
    for (const auto& node : *array) {
      add(node);
    }
  } else if (has(key)) {
    add(_table->at(key));
  }
  return result;
}

Strings TomlTable::texts(std::string_view key) const {
  return names_of(references(key));
}

Strings TomlTable::values(std::string_view key) const {
  constexpr std::string_view type = R"(a list of numbers or strings, like [1, 9] or ["a", "b"])";
  const auto* array = _table->get_as<toml::array>(key);
  if (!array || array->empty()) {
    wrong_type(_table->at(key), key, type);
  }
  return transformed(*array, [&](const toml::node& node) {
    if (const auto* whole = node.as_integer()) {
      return std::to_string(whole->get());
    }
    const auto* fraction = node.as_floating_point();
    return fraction ? fmt::format("{}", fraction->get()) : string_of(node, key, type);
  });
}

Strings TomlTable::words(std::string_view key) const {
  if (!has_text(key)) {
    return texts(key);
  }
  const std::string line = text(key);
  return located(key, [&] { return split_words(line); });
}

TomlTable TomlTable::table(std::string_view key) const {
  static const toml::table empty;
  if (has(key) && !has_table(key)) {
    wrong_type(_table->at(key), key, "a table, like { key = \"value\" }");
  }
  return TomlTable(has(key) ? *_table->get_as<toml::table>(key) : empty);
}

std::vector<TomlTable> TomlTable::tables(std::string_view key) const {
  if (has_table(key) || !has(key)) {
    return has(key) ? std::vector{table(key)} : std::vector<TomlTable>();
  }
  if (!_table->at(key).is_array_of_tables()) {
    wrong_type(_table->at(key), key, "a list of tables, like [{ key = \"value\" }]");
  }
  return transformed(*_table->get_as<toml::array>(key),
                     [](const toml::node& node) { return TomlTable(*node.as_table()); });
}

std::string TomlTable::as_toml() const {
  return fmt::to_string(fmt::streamed(*_table));
}

std::string TomlTable::place(std::string_view key) const {
  const auto found = _table->find(key);
  return place_of(found == _table->end() ? _table->source() : found->first.source());
}

} // namespace flagcost::recipe
