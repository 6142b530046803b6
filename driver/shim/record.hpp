#pragma once

#include "support/files.hpp"
#include "support/text.hpp"

#include <map>

namespace flagcost::shim {

// Named lists of arbitrary bytes, stored as one line. JSON cannot hold a path that is not UTF-8.
class Record {
public:
  Record() = default;
  explicit Record(std::string_view line);

  void add(const std::string& name, std::string value);
  template <typename Range>
  void add_all(const std::string& name, const Range& values) {
    for (const auto& value : values) {
      add(name, value);
    }
  }

  Strings all(const std::string& name) const;
  std::vector<fs::path> paths(const std::string& name) const;
  // Both throw Error unless the name has exactly one value.
  std::string text(const std::string& name) const;
  std::uint64_t number(const std::string& name) const;

  // With its line break.
  std::string line() const;

private:
  std::map<std::string, Strings> _fields;
};

} // namespace flagcost::shim
