#pragma once

#include "fleet/survey.hpp"
#include "support/installation.hpp"

#include <nlohmann/json.hpp>

namespace flagcost::fleet {

using Json = nlohmann::ordered_json;

inline std::string dumped(const Json& json, int indent = -1) {
  return json.dump(indent, ' ', false, Json::error_handler_t::replace);
}

inline Json text_or_null(const std::string& text) {
  return text.empty() ? Json() : Json(text);
}

// The fields that the reports of `audit` and `diff` start with.
inline Json json_header(std::string_view date, audit::Scope scope) {
  return {{"format", 1}, {"version", program_version()}, {"date", date}, {"scope", name_of(scope)}};
}

inline Json json_of_skipped(const std::vector<Gap>& gaps) {
  Json list = Json::array();
  for (const Gap& gap : gaps) {
    if (!gap.is(inventory::Unaudited::Kind::error)) {
      list.push_back({{"path", gap.file.path},
                      {"reason", gap.file.reason},
                      {"debug_file", gap.is(inventory::Unaudited::Kind::debug_file)},
                      {"waiver", text_or_null(gap.waiver ? gap.waiver->reason : "")}});
    }
  }
  return list;
}

} // namespace flagcost::fleet
