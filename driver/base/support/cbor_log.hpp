#pragma once

#include "base/support/error.hpp"
#include "base/support/files.hpp"

#include <nlohmann/json.hpp>

#include <sstream>

// A file to which several processes add records. It is CBOR, because JSON cannot hold a path or a
// message that is not UTF-8.
namespace flagcost {

inline std::string to_cbor(const nlohmann::json& value) {
  std::string bytes;
  nlohmann::json::to_cbor(value, bytes);
  return bytes;
}

// A file that is not there has no records.
template <typename Record>
std::vector<Record> read_cbor_log(const fs::path& file) {
  std::istringstream entries(try_read_file(file).value_or(""));
  std::vector<Record> log;
  try {
    while (entries.peek() != EOF) {
      log.push_back(nlohmann::json::from_cbor(entries, /*strict=*/false));
    }
  } catch (const nlohmann::json::exception&) {
    if (!entries.eof()) { // a killed process may leave its last record unfinished
      fail("{} is damaged; is the disk full?", file.string());
    }
  }
  return log;
}

} // namespace flagcost
