#include "audit/mitigations/checks/ubsan_checks.hpp"

namespace flagcost::audit {

void count_ubsan_checks(const Body& body, SiteCounter& sites,
                        std::initializer_list<UbsanCheck> checks) {
  constexpr std::string_view prefix = "__ubsan_handle_";
  const auto calls_handler = [&](const binary::SymbolUse& use) {
    return use.name.starts_with(prefix) &&
           std::ranges::any_of(checks, [&](const UbsanCheck& check) {
             return use.name.substr(prefix.size()).starts_with(check.handler);
           });
  };
  const auto has_trap = [&](const UbsanCheck& check) { return body.has_trap(check.trap); };
  // The runtime's handlers call each other.
  if ((std::ranges::any_of(checks, has_trap) ||
       std::ranges::any_of(body.references, calls_handler)) &&
      !body.function->name.starts_with(prefix)) {
    sites.protect(body.function);
  }
}

void conclude_ubsan_checks(const FileScan& file, SiteCounter& sites) {
  if (sites.in_scope().protected_sites > 0) {
    sites.note = "checks are present; an object built without them would leave no trace";
  } else if (file.binary.has_only_gcc_code()) {
    sites.cannot_verify("gcc's traps do not say which check they belong to");
  } else {
    sites.found_no_site("no check is seen, but the code may have nothing to check");
  }
}

} // namespace flagcost::audit
