// The libFuzzer target that scripts/check fuzz builds. FUZZED_READER says what gets the input.
#include "audit/inventory/closure.hpp"
#include "audit/inventory/loader_cache.hpp"
#include "audit/mitigations/audit.hpp"
#include "audit/policy/enforcer.hpp"
#include "base/recipe/catalogue.hpp"

#include <cstdlib>

namespace flagcost::fuzz {
namespace {

const TemporaryFolder& folder() {
  static const TemporaryFolder folder;
  return folder;
}

void read_binary(std::string_view input) {
  const auto scope = input.size() % 2 == 0 ? audit::Scope::program : audit::Scope::all;
  const auto file = audit::audit_content("input", input, {.scope = scope, .max_sites = 20});
  // Padding is what the other parts leave, so it wraps around if they claim a byte twice.
  if (file.bytes.padding > file.code_bytes || file.code_bytes > input.size()) {
    std::abort();
  }
}

void list(const fs::path& path) {
  inventory::Inventory inventory({path});
  if (inventory.members.empty() && inventory.unaudited.empty()) {
    std::abort();
  }
  add_closures(inventory);
}

void read_container(std::string_view input) {
  write_file(folder() / "input", input);
  list(folder() / "input");
}

// Lines of two dashes part the files.
void read_image(std::string_view input) {
  constexpr std::string_view separator = "\n--\n";
  write_file(folder() / "oci-layout", "");
  for (const char* name :
       {"manifest.json", "index.json", "blobs/sha256/a", "blobs/sha256/b", "blobs/sha256/c"}) {
    const std::string_view content = input.substr(0, input.find(separator));
    write_file(folder() / name, content);
    input = inventory::slice(input, content.size() + separator.size());
  }
  list(folder().path());
}

void read_loader_cache(std::string_view input) {
  for (const inventory::CachedLibrary& library : inventory::read_loader_cache(input)) {
    if (library.name.end() >= input.end() || library.path.end() >= input.end()) {
      std::abort();
    }
  }
}

void read_policy(std::string_view input) {
  static const recipe::Catalogue catalogue("recipes", audit::mitigation_names());
  write_file(folder() / "policy.toml", input);
  policy::Policy policy;
  policy.add(folder() / "policy.toml", catalogue);
  policy::Enforcer enforcer(policy, "2027-01-01");
  enforcer.excuse({"app_1.deb!usr/bin/app", "usr/bin/app"});
  enforcer.warnings();
}

} // namespace
} // namespace flagcost::fuzz

// NOLINTNEXTLINE(readability-identifier-naming): libFuzzer's name
extern "C" int LLVMFuzzerTestOneInput(const char* data, std::size_t size) {
  using namespace flagcost;
  static const char* const reader = std::getenv("FUZZED_READER");
  static const auto read = std::map<std::string_view, void (*)(std::string_view)>{
      {"binaries", fuzz::read_binary},
      {"containers", fuzz::read_container},
      {"images", fuzz::read_image},
      {"loader-caches", fuzz::read_loader_cache},
      {"policies",
       fuzz::read_policy}}.at(reader ? reader : "binaries");
  try {
    read({data, size});
  } catch (const Error&) {
    return 0; // refusing a file is right; any other exception is a finding
  }
  return 0;
}
