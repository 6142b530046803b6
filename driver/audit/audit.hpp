#pragma once

#include "model/audit_verdict.hpp"
#include "support/files.hpp"
#include "support/text.hpp"

#include <cstdint>

// What the audit offers the rest of the program. No LLVM header is reached from here.
namespace flagcost::audit {

enum class Scope : std::uint8_t { program, all };
enum class Origin : std::uint8_t { program, plt, startup, runtime };

// As in reports: "no-sites", "plt".
std::string_view name_of(Origin origin);

// Every mitigation that a variant may promise or --require may name.
const Strings& mitigation_names();

// A place that needs the mitigation and lacks it.
struct Site {
  std::string function;
  std::uint64_t address = 0;
  Origin origin = Origin::program;
  std::string file; // empty without debug information
  unsigned line = 0;
  std::string reason; // with the remedy
};

// The sites of one origin that the scope leaves out.
struct Outside {
  Origin origin = Origin::plt;
  std::uint64_t protected_sites = 0;
  std::uint64_t total_sites = 0;
};

// One mitigation in one file, within the scope.
struct Finding {
  std::string mitigation;
  AuditVerdict verdict = AuditVerdict::unverifiable;
  std::uint64_t protected_sites = 0;
  std::uint64_t total_sites = 0;
  std::vector<Site> unprotected; // at most Options::max_sites of them
  std::string note;              // what the verdict rests on, where counts do not say it
  // Under `absent`: sites that look protected by chance, and are not counted as protected.
  std::uint64_t incidental_sites = 0;
  std::uint64_t undecided_sites = 0; // in the total, but this file cannot tell
  std::vector<Outside> outside;
};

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
  std::string interpreter;
  Strings needed; // shared libraries, by the names that the file asks for
  std::vector<Finding> findings;
  std::string kind; // "executable", "shared library", "object" or "archive"
  bool stripped = false;
  std::uint64_t functions = 0;
  ByteAccount bytes;
  Strings notes; // what limits all findings of this file
};

struct Options {
  Scope scope = Scope::program;
  Strings mitigations; // empty: all
  std::size_t max_sites = 1000;
};

// Audits an executable, shared library, object or archive. Throws Error for anything else.
FileAudit audit_file(const fs::path& path, const Options& options);

// The same for a file's content. `path` only names it.
FileAudit audit_content(const std::string& path, std::string_view content, const Options& options);

// SHA-256 of the executable sections of these programs, which debug information does not change.
std::string hash_of_code(const std::vector<fs::path>& programs);

// Whether content that starts like this claims to be ELF or an archive. Eight bytes are enough.
bool has_binary_magic(std::string_view start);

// One mitigation over the files that together make a program.
Finding combine(const std::vector<Finding>& findings);

} // namespace flagcost::audit
