#pragma once

#include "base/support/enum_names.hpp"

#include <cstdint>

namespace flagcost {

// Whether a cell has a number, and if not, which stage it failed in.
enum class Status : std::uint8_t {
  ok,
  unsupported,
  no_source,
  build_failed,
  test_failed,
  untested,
  run_failed,
  timeout,
  wrong_output,
  not_applied,
  missing,
};

constexpr auto enum_names(Status /*type*/) {
  return std::array{"ok",           "unsupported", "no-source",  "build-failed",
                    "test-failed",  "untested",    "run-failed", "timeout",
                    "wrong-output", "not-applied", "missing"};
}

struct Failure {
  Status status = Status::missing;
  std::string reason; // for the user, with the remedy
};

} // namespace flagcost
