#include "audit/mitigations/scan.hpp"

namespace flagcost::audit::glibcxx_assertions {

void scan(const Body& body, SiteCounter& sites) {
  for (const binary::SymbolUse& use : body.references) {
    if (use.name.starts_with("_ZSt21__glibcxx_assert_fail") ||
        use.name.starts_with("_ZSt20__replacement_assert")) {
      sites.protect(body.function);
    }
  }
}

void conclude(const FileScan& file, SiteCounter& sites) {
  const auto is_libstdcxx = [](const std::string& name) { return name.starts_with("libstdc++"); };
  if (sites.in_scope().protected_sites > 0) {
    sites.note = "assertions are present; an object built without them would leave no trace";
  } else if (file.binary.has_cxx_code || std::ranges::any_of(file.binary.needed, is_libstdcxx)) {
    sites.found_no_site("no assertion is present, but the code may use nothing that has one");
  }
}

extern const Mitigation mitigation{
    .name = "glibcxx-assertions",
    .description = "libstdc++ checks indexes and other preconditions",
    .sites = "Calls of the assertion handler",
    .protected_by = "The call itself",
    .not_proven = "That every object has them. C++ without any is `unverifiable`.",
    .needs = Needs::callee_names,
    .leaves_no_gaps = true,
    .scan = scan,
    .conclude = conclude};

} // namespace flagcost::audit::glibcxx_assertions
