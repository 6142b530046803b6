#pragma once

#include "audit/mitigations/scan.hpp"

// What the checks that guard local variables share.
namespace flagcost::audit {

// Whether a function has an array, or a variable whose address it takes.
struct ExposedFrame {
  std::optional<Address> certain; // an instruction that shows it
  std::optional<Address> passed;  // the same, if it is a call
  std::optional<Address> likely;  // one that could also concern a parameter or a temporary copy
  bool indexes_bytes = false;     // that is what makes it certain
};

ExposedFrame find_exposed_frame(const Body& body);

} // namespace flagcost::audit
