#include "shim/record.hpp"

#include "support/error.hpp"

#include <charconv>

namespace flagcost::shim {
namespace {

std::string encode_field(std::string_view value) {
  return replace_all(replace_all(replace_all(value, "%", "%25"), "\t", "%09"), "\n", "%0a");
}

std::string decode_field(std::string_view value) {
  return replace_all(replace_all(replace_all(value, "%0a", "\n"), "%09", "\t"), "%25", "%");
}

} // namespace

Record::Record(std::string_view line) {
  if (line.ends_with('\n')) {
    line.remove_suffix(1);
  }
  for (const auto& field : split(line, '\t')) {
    if (const auto equals = field.find('='); equals != std::string::npos) {
      add(field.substr(0, equals), decode_field(field.substr(equals + 1)));
    }
  }
}

void Record::add(const std::string& name, std::string value) {
  _fields[name].push_back(std::move(value));
}

Strings Record::all(const std::string& name) const {
  const auto found = _fields.find(name);
  return found == _fields.end() ? Strings{} : found->second;
}

std::vector<fs::path> Record::paths(const std::string& name) const {
  const Strings values = all(name);
  return {values.begin(), values.end()};
}

std::string Record::text(const std::string& name) const {
  const Strings values = all(name);
  if (values.size() != 1) {
    fail("a file of the compiler shim is damaged at '{}'; is the disk full?", name);
  }
  return values.front();
}

std::uint64_t Record::number(const std::string& name) const {
  const std::string digits = text(name);
  const char* end = digits.data() + digits.size();
  std::uint64_t value = 0;
  if (const auto read = std::from_chars(digits.data(), end, value);
      read.ec != std::errc() || read.ptr != end) {
    fail("a file of the compiler shim has no number at '{}'; is the disk full?", name);
  }
  return value;
}

std::string Record::line() const {
  Strings fields;
  for (const auto& [name, values] : _fields) {
    for (const auto& value : values) {
      fields.push_back(name + "=" + encode_field(value));
    }
  }
  return join(fields, "\t") + "\n";
}

} // namespace flagcost::shim
