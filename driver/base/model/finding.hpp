#pragma once

#include "base/support/enum_names.hpp"

#include <cstdint>
#include <map>
#include <set>

// What an audit finds. Gates, `diff`, studies and their reports all use these types.
namespace flagcost {

// How much of the code that needs a mitigation has it.
enum class AuditVerdict : std::uint8_t {
  full,
  partial,
  absent,
  no_sites,
  unverifiable,
  not_applicable
};

constexpr auto enum_names(AuditVerdict /*type*/) {
  return std::array{"full", "partial", "absent", "no-sites", "unverifiable", "not-applicable"};
}

// Whether the audit could not show that a mitigation is wholly there.
constexpr bool is_unproven(AuditVerdict verdict) {
  return verdict != AuditVerdict::full && verdict != AuditVerdict::no_sites &&
         verdict != AuditVerdict::not_applicable;
}

// Who supplied a piece of code. The program's flags reach only the program's own code.
enum class Owner : std::uint8_t { program, plt, startup, runtime };

constexpr auto enum_names(Owner /*type*/) {
  return std::array{"program", "plt", "startup", "runtime"};
}

// What a function was written in. Without debug information, assembly passes for C, and without
// symbols both are `unknown`, like C++.
enum class Language : std::uint8_t { unknown, c, cxx, rust, go, assembly };

constexpr auto enum_names(Language /*type*/) {
  return std::array{"unknown", "c", "c++", "rust", "go", "assembly"};
}

using Languages = std::set<Language>;

// Whether a check could look at the file at all.
enum class Reach : std::uint8_t {
  checked,
  needs_names,        // it lacks the symbols that would show the mitigation
  needs_decoder,      // only the headers of its architecture can be read
  other_kind_of_file, // the linker or the kernel decides the matter
  other_architecture,
};

// How many of the sites that need one mitigation have it.
struct Coverage {
  AuditVerdict verdict = AuditVerdict::unverifiable;
  std::uint64_t protected_sites = 0;
  std::uint64_t total_sites = 0;
  // With the verdict `absent`, sites that look protected by chance count here and not as protected.
  std::uint64_t incidental_sites = 0;
  std::uint64_t undecided_sites = 0; // part of the total, but the file cannot settle them
  Reach reach = Reach::checked;

  bool is_for_architecture() const { return reach != Reach::other_architecture; }
  bool is_present() const { return verdict <= AuditVerdict::partial; }
  std::uint64_t unprotected_sites() const {
    return total_sites -
           std::min(total_sites, protected_sites + incidental_sites + undecided_sites);
  }
  double protected_share() const {
    return static_cast<double>(protected_sites) /
           static_cast<double>(std::max<std::uint64_t>(total_sites, 1));
  }
  // Such as "7/9", or no text if there are no sites.
  std::string counts() const {
    return total_sites == 0 ? "" : fmt::format("{}/{}", protected_sites, total_sites);
  }
  // Such as "partial 7/9".
  std::string summary() const {
    return fmt::format("{}{}{}", name_of(verdict), total_sites == 0 ? "" : " ", counts());
  }
};

// A place in the code that needs a mitigation and lacks it.
struct Site {
  std::string function;
  std::uint64_t address = 0;
  Owner owner = Owner::program;
  std::string file; // empty without debug information
  unsigned line = 0;
  std::string reason;       // what is wrong, and the remedy
  bool is_nameless = false; // `function` is made up from an address, like sub_1a40
  Language language = Language::unknown;
  std::string
      lasting_name; // only with Options::counts_by_function; as in FileAudit::function_names
};

// The sites of one function.
struct FunctionSites {
  std::uint32_t function = 0; // an index into FileAudit::function_names
  std::uint32_t proofs = 0;
  std::uint32_t unprotected_sites = 0;
  Language language = Language::unknown;
};

// The coverage of one mitigation in a file or a build, with what it rests on.
struct Finding : Coverage {
  std::string mitigation;
  std::string note;              // what the verdict rests on, where the counts do not say it
  std::vector<Site> unprotected; // the first few

  // It is unverifiable only for want of a site, as code that needs none would be. This is not
  // stored.
  bool only_lacks_sites = false;

  // Only the finding of a single file has the rest.
  std::map<Owner, Coverage> outside;      // the counts in the code that the scope leaves out
  std::map<Language, Coverage> languages; // all that the file has code in
  std::string cause;        // what the pattern of its unprotected sites suggests, if anything
  Strings evidence;         // the parts of the file that the verdict rests on
  std::uint64_t proofs = 0; // signs that the flag was at work
  std::uint64_t doubts = 0; // code that is no site, but might need the mitigation
  std::vector<FunctionSites> functions; // only with Options::counts_by_function
};

} // namespace flagcost
