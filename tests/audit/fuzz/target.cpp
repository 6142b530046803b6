// The libFuzzer target that scripts/fuzz-audit builds.
#include "audit/audit.hpp"
#include "support/error.hpp"

#include <cstdlib>

// NOLINTNEXTLINE(readability-identifier-naming): libFuzzer's name
extern "C" int LLVMFuzzerTestOneInput(const char* data, std::size_t size) {
  using namespace flagcost;
  try {
    const auto scope = size % 2 == 0 ? audit::Scope::program : audit::Scope::all;
    const auto file =
        audit::audit_content("input", {data, size}, {.scope = scope, .max_sites = 20});
    // Padding is what the other parts leave, so it wraps around if they claim a byte twice.
    if (file.bytes.padding > file.code_bytes || file.code_bytes > size) {
      std::abort();
    }
  } catch (const Error&) {
    return 0; // refusing a file is right; any other exception is a finding
  }
  return 0;
}
