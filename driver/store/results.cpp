#include "store/results.hpp"

#include "support/error.hpp"

#include <algorithm>
#include <array>

namespace flagcost {
namespace {

constexpr std::array status_names{"ok",           "unsupported", "no-source",
                                  "build-failed", "run-failed",  "timeout",
                                  "wrong-output", "not-applied", "missing"};
constexpr std::array method_names{"auto", "alternate", "lockstep"};
constexpr std::array phase_names{"warm-up", "pilot", "measure"};

template <typename Enum, typename Names>
void parse_name(std::string_view name, const Names& names, Enum& value) {
  const auto found = std::find(names.begin(), names.end(), name);
  if (found == names.end()) {
    fail("unknown value '{}'; {}", name, suggestion(name, {names.begin(), names.end()}));
  }
  value = static_cast<Enum>(found - names.begin());
}

} // namespace

std::string_view name_of(Status status) {
  return status_names.at(static_cast<std::size_t>(status));
}

std::string_view name_of(Method method) {
  return method_names.at(static_cast<std::size_t>(method));
}

std::string_view name_of(Phase phase) {
  return phase_names.at(static_cast<std::size_t>(phase));
}

void from_name(std::string_view name, Status& status) {
  parse_name(name, status_names, status);
}

void from_name(std::string_view name, Method& method) {
  parse_name(name, method_names, method);
}

void from_name(std::string_view name, Phase& phase) {
  parse_name(name, phase_names, phase);
}

BuildRecord Results::build(const std::string& workload, const std::string& variant) const {
  if (const auto found = builds.find({workload, variant}); found != builds.end()) {
    return found->second;
  }
  return {.workload = workload,
          .variant = variant,
          .reason = "the study stopped before this point; continue it with --resume"};
}

} // namespace flagcost
