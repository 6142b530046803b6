#include "audit/audit.hpp"

#include <array>

namespace flagcost::audit {

std::string_view name_of(Origin origin) {
  constexpr std::array names{"program", "plt", "startup", "runtime"};
  return names.at(static_cast<std::size_t>(origin));
}

const Strings& mitigation_names() {
  static const Strings names{"lfence-after-load",
                             "lfence-before-branch",
                             "lfence-before-ret",
                             "retpoline",
                             "lfence-thunk",
                             "retpoline-plt",
                             "return-thunk",
                             "sls",
                             "ibt",
                             "cet-note",
                             "stack-protector",
                             "stack-clash",
                             "fortify",
                             "glibcxx-assertions",
                             "zero-init",
                             "zero-regs",
                             "frame-pointer",
                             "relro",
                             "bind-now",
                             "pie",
                             "nx-stack",
                             "slh",
                             "seses",
                             "lvi-cfi",
                             "lvi-hardening",
                             "cfi",
                             "safe-stack"};
  return names;
}

} // namespace flagcost::audit
