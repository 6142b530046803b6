#include "audit/mitigations/common.hpp"

namespace flagcost::audit {

std::optional<Address> exposing_call(const Body& body) {
  // Compilers call these by themselves, on temporaries that are no variable of the source.
  constexpr auto generated =
      std::to_array<std::string_view>({"memcpy", "memmove", "memset", "sincos", "sincosf",
                                       "sincosl", "__divmodti4", "__udivmodti4"});
  if (body.function->is_cold_part || !body.has_returns) {
    return std::nullopt;
  }
  for (const binary::Escape& escape : body.stack.escapes) {
    // gcc gives no canary for taking the address of a parameter.
    if (!escape.may_be_parameter &&
        std::ranges::find(generated, body.name_used_at(escape.call)) == generated.end()) {
      return escape.call;
    }
  }
  return std::nullopt;
}

void doubt_if_only_hints(SiteCounter& sites, std::string_view reason) {
  const Counts counts = sites.in_scope();
  if (counts.total() == 0 && counts.hints > 0) {
    sites.cannot_verify(reason);
  }
}

bool left_to_linker(const FileScan& file, SiteCounter& sites) {
  if (!file.binary.is_linked()) {
    sites.cannot_verify("the linker decides this; audit the linked program");
  }
  return sites.unverifiable;
}

bool lacks_callee_names(const FileScan& file, SiteCounter& sites) {
  if (file.binary.is_static() && file.binary.stripped) {
    sites.cannot_verify(
        "a stripped static file does not name the functions it calls; audit it unstripped");
  }
  return sites.unverifiable;
}

} // namespace flagcost::audit
