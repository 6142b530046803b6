#include "audit/mitigations/audit.hpp"
#include "base/support/terminal.hpp"

// Every mitigation, by the namespace in which its file defines `mitigation`. Reports keep this
// order.
#define FLAGCOST_MITIGATIONS(ENTRY)                                                                \
  ENTRY(x86::lfence_after_load)                                                                    \
  ENTRY(x86::lfence_before_branch)                                                                 \
  ENTRY(x86::lfence_before_ret)                                                                    \
  ENTRY(x86::retpoline)                                                                            \
  ENTRY(x86::lfence_thunk)                                                                         \
  ENTRY(x86::retpoline_plt)                                                                        \
  ENTRY(x86::return_thunk)                                                                         \
  ENTRY(x86::sls)                                                                                  \
  ENTRY(x86::ibt)                                                                                  \
  ENTRY(x86::cet_note)                                                                             \
  ENTRY(aarch64::pac_ret)                                                                          \
  ENTRY(aarch64::bti)                                                                              \
  ENTRY(aarch64::bti_note)                                                                         \
  ENTRY(aarch64::sls)                                                                              \
  ENTRY(stack_protector)                                                                           \
  ENTRY(stack_clash)                                                                               \
  ENTRY(fortify)                                                                                   \
  ENTRY(fortify_1)                                                                                 \
  ENTRY(fortify_3)                                                                                 \
  ENTRY(glibcxx_assertions)                                                                        \
  ENTRY(libcxx_hardening)                                                                          \
  ENTRY(strict_flex_arrays)                                                                        \
  ENTRY(ubsan_bounds)                                                                              \
  ENTRY(ubsan_overflow)                                                                            \
  ENTRY(ubsan_object_size)                                                                         \
  ENTRY(overflow_checks)                                                                           \
  ENTRY(zero_init)                                                                                 \
  ENTRY(zero_regs)                                                                                 \
  ENTRY(frame_pointer)                                                                             \
  ENTRY(relro)                                                                                     \
  ENTRY(bind_now)                                                                                  \
  ENTRY(pie)                                                                                       \
  ENTRY(nx_stack)                                                                                  \
  ENTRY(no_rwx)                                                                                    \
  ENTRY(no_textrel)                                                                                \
  ENTRY(safe_rpath)                                                                                \
  ENTRY(slh)                                                                                       \
  ENTRY(x86::seses)                                                                                \
  ENTRY(x86::lvi_cfi)                                                                              \
  ENTRY(x86::lvi_hardening)                                                                        \
  ENTRY(cfi)                                                                                       \
  ENTRY(kcfi)                                                                                      \
  ENTRY(safe_stack)

namespace flagcost::audit {

#define FLAGCOST_DECLARE_MITIGATION(name)                                                          \
  namespace name {                                                                                 \
  extern const Mitigation mitigation;                                                              \
  }
FLAGCOST_MITIGATIONS(FLAGCOST_DECLARE_MITIGATION)

const std::vector<Mitigation>& mitigations() {
#define FLAGCOST_LIST_MITIGATION(name) name::mitigation,
  static const std::vector<Mitigation> list{FLAGCOST_MITIGATIONS(FLAGCOST_LIST_MITIGATION)};
  return list;
}

const Strings& mitigation_names() {
  static const Strings names = distinct(names_of(mitigations())); // architectures may share a name
  return names;
}

const Mitigation& mitigation_named(std::string_view name) {
  const Mitigation* found = find_by(mitigations(), name, &Mitigation::name);
  if (!found) {
    require_known(name, mitigation_names(), "unknown mitigation '{}'", printable(name));
  }
  return *found;
}

} // namespace flagcost::audit
