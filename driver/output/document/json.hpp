#pragma once

#include "base/model/finding.hpp"

#include <nlohmann/json.hpp>

// What all output in JSON shares.
namespace flagcost::output {

using Json = nlohmann::ordered_json;

// Bytes that are not UTF-8 become U+FFFD.
inline std::string dumped(const Json& json, int indent = -1) {
  return json.dump(indent, ' ', false, Json::error_handler_t::replace);
}

inline Json text_or_null(const std::string& text) {
  return text.empty() ? Json() : Json(text);
}

template <typename Value>
Json or_null(const std::optional<Value>& value) {
  return value ? Json(*value) : Json();
}

template <typename Enum>
Json name_or_null(const std::optional<Enum>& value) {
  return value ? Json(name_of(*value)) : Json();
}

inline Json json_of_counts(const Coverage& coverage) {
  return {{"protected", coverage.protected_sites}, {"total", coverage.total_sites}};
}

inline Json json_of_coverage(const Coverage& coverage) {
  return {{"verdict", name_of(coverage.verdict)},
          {"protected", coverage.protected_sites},
          {"total", coverage.total_sites}};
}

// The verdicts and counts of a build, by mitigation.
inline Json json_of_audit(const std::vector<Finding>& findings) {
  Json audit = Json::object();
  for (const Finding& finding : findings) {
    audit[finding.mitigation] = json_of_coverage(finding);
  }
  return audit;
}

} // namespace flagcost::output
