#include "base/recipe/toml_table.hpp"

#include "base/support/shell_words.hpp"

#include <fmt/ostream.h>

#include <cmath>
#include <sstream>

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

// The position after the string or comment that starts here.
std::size_t end_of_text(std::string_view text, std::size_t start) {
  const char quote = text[start];
  if (quote == '#') {
    return std::min(text.find('\n', start), text.size());
  }
  const std::string triple(3, quote);
  const bool is_long = text.substr(start).starts_with(triple);
  const std::string_view closer = std::string_view(triple).substr(0, is_long ? 3 : 1);
  std::size_t end = start + closer.size();
  while (end < text.size() && !text.substr(end).starts_with(closer)) {
    end += quote == '"' && text[end] == '\\' ? 2U : 1U;
  }
  // A long string may itself end in quotes.
  return std::min(is_long ? text.find_first_not_of(quote, end) : end + 1, text.size());
}

// The parser recurses once for each level of the document, and does not limit their number. Every
// level is opened by a bracket, a brace or a dot, so counting those bounds the depth of any value.
void refuse_deep_nesting(std::string_view text, const fs::path& path) {
  constexpr std::size_t most_levels = 256;
  std::vector<std::size_t> open{0}; // the depth of the current [table], and within each bracket
  std::size_t depth = 0;
  bool is_in_value = false;
  for (std::size_t at = 0; at < text.size(); ++at) {
    const char one = text[at];
    if (one == '"' || one == '\'' || one == '#') {
      at = end_of_text(text, at) - 1;
    } else if (one == '=') {
      is_in_value = true;
    } else if (one == '.') {
      ++depth;
    } else if (one == '[' && !is_in_value) {
      depth = 1;
    } else if (one == ']' && !is_in_value) {
      open.front() = depth;
    } else if (one == '[' || one == '{') {
      open.push_back(++depth);
    } else if ((one == ']' || one == '}') && open.size() > 1) {
      open.pop_back();
    } else if (one == ',' || (one == '\n' && open.size() == 1)) {
      depth = open.back();
      is_in_value = open.size() > 1;
    }
    if (depth > most_levels) {
      const std::string_view before = text.substr(0, at);
      fail("{}:{}:{}: nested more than {} deep, counting brackets, braces and the dots of keys; "
           "use fewer levels",
           path.string(), std::ranges::count(before, '\n') + 1, at - before.rfind('\n'),
           most_levels);
    }
  }
}

} // namespace

toml::table parse_toml_file(const fs::path& path, std::size_t most_mebibytes) {
  const std::string text = read_file(path, (most_mebibytes << 20U) + 1);
  if (text.size() > most_mebibytes << 20U) {
    fail("{}: larger than {} MiB, the limit for such a file", path.string(), most_mebibytes);
  }
  refuse_deep_nesting(text, path);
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

std::string toml_string(const std::string& text) {
  // TOML++ would write ''' within a literal string, and a first line break that reading drops.
  const bool may_be_literal = !contains(text, "'''") && !text.starts_with('\n');
  const toml::value<std::string> value(text);
  std::ostringstream quoted;
  quoted << toml::toml_formatter(value, may_be_literal ? toml::toml_formatter::default_flags
                                                       : toml::format_flags::none);
  return quoted.str();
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
