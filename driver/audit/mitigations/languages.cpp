#include "audit/mitigations/languages.hpp"

namespace flagcost::audit {
namespace {

// By mitigation. A check of the code that is not listed does not exist for the language. An empty
// remedy leaves that of C, as does a check of the headers that is not listed.
using Remedies = std::map<std::string_view, std::string_view>;

const Remedies go_remedies{
    {"retpoline", "build with -gcflags=all=-spectre=ret -asmflags=all=-spectre=ret"},
    {"frame-pointer", ""},
    {"pie", "build with -buildmode=pie"},
    {"relro",
     "build with -buildmode=pie -ldflags=-linkmode=external, as Go's own linker leaves gaps"},
    {"bind-now", "build with -buildmode=pie -ldflags=-bindnow, which needs Go 1.22"}};

constexpr std::string_view rust_fenced_branches = "compile with -Ctarget-feature=+lvi-cfi";
constexpr std::string_view rust_branch_protection =
    "compile with -Zbranch-protection=bti,pac-ret and cargo's -Zbuild-std, which are unstable";

const Remedies rust_remedies{
    {"lfence-after-load",
     "rustc fences only some loads, with -Ctarget-feature=+lvi-load-hardening"},
    {"lfence-before-branch", rust_fenced_branches},
    {"lfence-before-ret", rust_fenced_branches},
    {"lfence-thunk", rust_fenced_branches},
    {"lvi-cfi", rust_fenced_branches},
    {"lvi-hardening", "compile with -Ctarget-feature=+lvi-cfi,+lvi-load-hardening"},
    {"seses", "compile with -Ctarget-feature=+seses"},
    {"retpoline", "compile with -Zretpoline and cargo's -Zbuild-std, which are unstable"},
    {"retpoline-plt", ""},
    {"return-thunk", "compile with -Zfunction-return=thunk-extern, which is unstable, and link in "
                     "a __x86_return_thunk"},
    {"sls", "compile with -Ctarget-feature=+harden-sls-ret,+harden-sls-ijmp, or on AArch64 "
            "+harden-sls-retbr,+harden-sls-blr"},
    {"ibt", "compile with -Zcf-protection=full, which is unstable"},
    {"cet-note", "compile with -Zcf-protection=full and cargo's -Zbuild-std, which are unstable; "
                 "the start-up files need the marks too"},
    {"pac-ret", rust_branch_protection},
    {"bti", rust_branch_protection},
    {"bti-note", "compile with -Zbranch-protection=bti and cargo's -Zbuild-std, which are "
                 "unstable; the start-up files need the mark too"},
    {"stack-protector", "compile with -Zstack-protector=strong, which is unstable"},
    {"stack-clash", "use a newer rustc, which probes by itself"},
    {"frame-pointer", "compile with -Cforce-frame-pointers=yes"},
    {"cfi", "compile with -Zsanitizer=cfi -Clto and cargo's -Zbuild-std, which are unstable"},
    {"kcfi",
     "compile with -Zsanitizer=kcfi -Cpanic=abort and cargo's -Zbuild-std, which are unstable"},
    {"safe-stack",
     "compile with -Zsanitizer=safestack and cargo's -Zbuild-std, which are unstable"},
    {"pie", "compile with -Crelocation-model=pie, and without -no-pie for the linker"},
    {"relro", "compile with -Crelro-level=full"},
    {"bind-now", "compile with -Crelro-level=full"}};

constexpr std::string_view by_hand = "no flag changes assembly, so add this to its source";

const Remedies assembly_remedies{{"lfence-after-load", ""},
                                 {"lfence-before-branch", ""},
                                 {"lfence-before-ret", ""},
                                 {"retpoline-plt", ""},
                                 {"cet-note", ""},
                                 {"bti-note", ""},
                                 {"lfence-thunk", by_hand},
                                 {"lvi-cfi", by_hand},
                                 {"lvi-hardening", by_hand},
                                 {"seses", by_hand},
                                 {"retpoline", "in assembly, call the thunk"},
                                 {"return-thunk", "in assembly, jump to the thunk"},
                                 {"sls", "in assembly, put the trap or barrier after it"},
                                 {"ibt", "in assembly, put endbr64 there"},
                                 {"bti", "in assembly, put bti c or bti j there"},
                                 {"pac-ret", "in assembly, add paciasp and autiasp"},
                                 {"stack-clash", "in assembly, touch each new page"},
                                 {"frame-pointer", "in assembly, set one up"}};

const Remedies* remedies_of(Language language) {
  if (language == Language::go) {
    return &go_remedies;
  }
  if (language == Language::rust) {
    return &rust_remedies;
  }
  return language == Language::assembly ? &assembly_remedies : nullptr;
}

} // namespace

bool exists_in(Language language, const Mitigation& mitigation) {
  if (mitigation.is_only_for_rust) {
    return language == Language::rust;
  }
  const Remedies* remedies = remedies_of(language);
  return !remedies || mitigation.needs_only_headers() || remedies->contains(mitigation.name);
}

// A reason says what is wrong, and gives the remedy after a semicolon.
std::string reason_in(Language language, const Mitigation& mitigation, std::string_view reason) {
  const Remedies* remedies = remedies_of(language);
  if (!remedies || !remedies->contains(mitigation.name) || remedies->at(mitigation.name).empty()) {
    return std::string(reason);
  }
  return fmt::format("{}; {}", reason.substr(0, reason.find("; ")), remedies->at(mitigation.name));
}

bool is_optional_in(Language language, std::string_view mitigation) {
  return language == Language::rust &&
         (mitigation == "stack-protector" || mitigation == "safe-stack");
}

bool is_optional_in_runtime(std::string_view mitigation) {
  return mitigation == "stack-protector" || mitigation.starts_with("fortify") ||
         mitigation == "glibcxx-assertions" || mitigation == "libcxx-hardening";
}

} // namespace flagcost::audit
