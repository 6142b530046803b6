#pragma once

#include "audit/binary/debug/debug_files.hpp"
#include "base/model/finding.hpp"

// What the audit offers the rest of the program. No LLVM header is reached from here.
namespace flagcost::binary {
struct Body;
} // namespace flagcost::binary

namespace flagcost::audit {

struct FileScan;
struct SiteCounter;

// What a file must be for a check to work. In any other file the verdict is `unverifiable`.
enum class Needs : std::uint8_t {
  nothing,
  user_space,   // the kernel has nothing of the kind
  linked_file,  // the linker decides the matter, for user space
  callee_names, // a stripped static file has none
};

// A property of machine code, with its check. Each is defined by one file in mitigations/.
struct Mitigation {
  std::string_view name;
  std::string_view description; // one line of plain text
  // The other columns of the table in docs/audit.md, in Markdown.
  std::string_view sites;
  std::string_view protected_by;
  std::string_view not_proven;
  const binary::Architecture* only_on = nullptr; // null if it applies to every architecture
  bool is_only_for_rust = false;

  Needs needs = Needs::nothing;
  // A file may have no certain site, but code that might need the mitigation (`Counts::hints`). If
  // this reason is set, such a file is `unverifiable` and not `no-sites`.
  std::string_view doubt_if_only_hints;
  std::string_view note_if_proven; // the note of a check without `conclude`, if the flag is seen

  // A mitigation whose sites it includes. Those can be protected without a sign of this very flag.
  std::string_view weaker_form;
  // The mitigations whose counts its `conclude` step uses.
  std::array<std::string_view, 3> draws_on;

  // For `explain`: whether a call becomes cheaper under it when the call is made direct, and
  // whether it leaves all code but branches as it is.
  bool hardens_indirect_calls = false;
  bool changes_only_branches = false;

  // For `diff`: whether a file is best off without any site, so that each unprotected one is a
  // loss.
  bool any_miss_is_a_loss = false;
  // Whether code that is built without it has no site at all, so that none is ever unprotected.
  bool leaves_no_gaps = false;

  // For `tune`: whether all flags that promise it protect a site equally well. Others have levels,
  // such as those of the stack protector, which the audit cannot always tell apart.
  bool has_one_strength = false;

  // The steps of the check, either of which may be missing. `scan` is called for every function,
  // from several threads, but for the PLT only if the check is one architecture's own. Then
  // `conclude` is called once, in the order of the registry.
  void (*scan)(const binary::Body& body, SiteCounter& sites) = nullptr;
  void (*conclude)(const FileScan& file, SiteCounter& sites) = nullptr;

  // Whether machine code can ever show it.
  bool can_be_seen() const { return !protected_by.empty(); }
  bool needs_only_headers() const { return !scan && draws_on[0].empty() && can_be_seen(); }
};

// Every mitigation that a variant may promise or --require may name, in the order of reports.
const std::vector<Mitigation>& mitigations();
const Strings& mitigation_names();
// Throws Error for an unknown name.
const Mitigation& mitigation_named(std::string_view name);

// Whether verdicts cover the program's own code, or the code of all owners.
enum class Scope : std::uint8_t { program, all };

constexpr auto enum_names(Scope /*type*/) {
  return std::array{"program", "all"};
}

// A function's name without what compilers add to its parts and copies, such as .cold or .isra.0.
std::string without_clone_suffix(std::string_view function);
// The same, also without the archive's member that has it.
std::string bare_name(std::string_view function);
// A function without a name is known from build to build by a hash of what it uses, after a #.
inline bool is_fingerprint(std::string_view name) {
  return name.starts_with('#');
}
// The first of the sites in each function, under the name without its clone suffix.
std::vector<Site> one_per_function(const std::vector<Site>& sites);

// Every executable byte is in exactly one of these.
struct ByteAccount {
  std::uint64_t program = 0;
  std::uint64_t plt = 0;
  std::uint64_t startup = 0;
  std::uint64_t runtime = 0;
  std::uint64_t padding = 0;
  std::uint64_t undecoded = 0;
};

struct FileAudit {
  std::string path;
  std::uint64_t code_bytes = 0; // all executable bytes
  std::string soname;
  Strings needed; // shared libraries, by the names that the file asks for
  std::vector<Finding> findings;
  binary::BinaryKind kind = binary::BinaryKind::executable;
  bool stripped = false;
  std::uint64_t functions = 0;
  ByteAccount bytes;
  Strings notes; // limits that concern all findings of this file
  std::string_view architecture;
  bool runs_here = true; // it is for the architecture on which flagcost measures
  std::string build_id;
  fs::path debug_file;
  std::string sha256;
  Strings
      function_names; // only with Options::counts_by_function; sorted bare names and fingerprints
  bool has_decoder = true;   // the code of its architecture can be read
  bool code_was_read = true; // otherwise its functions and bytes are not known
  bool is_toolchain_runtime = false;
  bool has_rust_library = false; // code of Rust's standard library is linked in
  Languages languages;           // of its code in the scope
  Language main_language = Language::unknown;
};

struct Options {
  Scope scope = Scope::program;
  Strings mitigations = mitigation_names();
  std::size_t max_sites = 1000;
  Strings all_sites_of; // the mitigations to which that limit does not apply
  bool counts_by_function = false;
  const binary::DebugFiles* debug_files = nullptr;
  bool wants_hash = true;
  // The code of Rust's standard library stands in for the program's.
  bool judges_rust_library = false;
  bool wants_languages = false; // even if no mitigation needs the code

  // Whether the mitigations leave the code unread.
  bool needs_only_headers() const;
};

// Audits an executable, shared library, object or archive. Throws Error for anything else.
FileAudit audit_file(const binary::NamedFile& file, const Options& options);
inline FileAudit audit_file(const fs::path& path, const Options& options) {
  return audit_file(binary::NamedFile{path, path}, options);
}

// How many files to audit at once. More would take more memory than they save time.
unsigned audit_threads();

// The same for a file's content. `path` only names it.
FileAudit audit_content(const std::string& path, std::string_view content, const Options& options);

// SHA-256 of the executable sections of these programs, which debug information does not change.
std::string hash_of_code(const std::vector<fs::path>& programs);

// The part of a file's finding that concerns code in these languages.
Finding only_in(Finding finding, const Languages& languages);

// Sums up the findings for one mitigation in the files that together make a program. The
// counts outside the scope are left out.
Finding combine(const std::vector<Finding>& findings);

} // namespace flagcost::audit
