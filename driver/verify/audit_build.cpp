#include "audit/audit.hpp"
#include "support/hash.hpp"
#include "support/pattern.hpp"
#include "verify/checks.hpp"

#include <mutex>

namespace flagcost::verify {
namespace {

constexpr std::size_t stored_sites = 50;

// Returns the shared libraries that a program loads, directly or through other libraries, and the
// runtime that is linked into it. Those that the loader finds are added to `files`.
Strings libraries_of(const fs::path& program, const audit::FileAudit& facts,
                     std::map<std::string, fs::path>& files) {
  Strings names = facts.needed;
  if (facts.runs_here && !facts.interpreter.empty()) {
    static const Pattern found(R"(^\s*(.*?) => (?:(/.*) \(0x)?)");
    for (const auto& line :
         lines(capture({.arguments = {facts.interpreter, "--list", program.string()}}).out)) {
      if (const auto name = found.find(line, 1)) {
        append_new(names, {std::string(*name)});
        files.emplace(*name, found.find(line, 2).value_or(""));
      }
    }
  }
  // The audit leaves linked-in runtimes out. Every program has a few small helpers of theirs.
  constexpr std::uint64_t most_helper_bytes = 16'384;
  if (facts.bytes.runtime > most_helper_bytes) {
    names.emplace_back(facts.needed.empty() ? "libc (linked statically)"
                                            : "the compiler's runtime (linked statically)");
  }
  return names;
}

Coverage coverage_of(const audit::Finding& finding) {
  Coverage coverage{finding.mitigation, finding.verdict, finding.protected_sites,
                    finding.total_sites, finding.note};
  for (const auto& site : std::views::take(finding.unprotected, stored_sites)) {
    coverage.unprotected.push_back(
        {site.function, site.address, site.file, site.line, site.reason});
  }
  return coverage;
}

// Every build of a study loads much the same libraries, so each is audited once. Throws Error.
std::vector<Coverage> coverage_of_library(const fs::path& file, const Strings& mitigations) {
  static std::mutex mutex;
  static std::map<fs::path, std::vector<audit::Finding>> audited;
  const std::lock_guard lock(mutex);
  if (!audited.contains(file)) {
    audited.emplace(file, audit::audit_file(file, {.max_sites = 0}).findings);
  }
  return transformed(filtered(audited.at(file),
                              [&](const audit::Finding& finding) {
                                return contains(mitigations, finding.mitigation) &&
                                       audit::mitigation_named(finding.mitigation).can_be_seen();
                              }),
                     coverage_of);
}

} // namespace

std::vector<Coverage> coverage_in(const std::vector<fs::path>& files, const Strings& mitigations) {
  std::map<std::string, std::vector<audit::Finding>> findings; // by mitigation
  for (const auto& file : mitigations.empty() ? std::vector<fs::path>() : files) {
    for (const auto& finding :
         audit::audit_file(file, {.mitigations = mitigations, .max_sites = stored_sites})
             .findings) {
      findings[finding.mitigation].push_back(finding);
    }
  }
  return transformed(mitigations, [&](const std::string& mitigation) {
    return coverage_of(audit::combine(findings[mitigation]));
  });
}

void add_coverage(Coverage& sum, const Coverage& more) {
  const auto finding_of = [](const Coverage& one) {
    return audit::Finding{.mitigation = one.mitigation,
                          .verdict = one.verdict,
                          .protected_sites = one.protected_sites,
                          .total_sites = one.total_sites,
                          .note = one.note};
  };
  auto sites = sum.unprotected;
  append(sites, more.unprotected);
  sites.resize(std::min(sites.size(), stored_sites));
  sum = coverage_of(audit::combine({finding_of(sum), finding_of(more)}));
  sum.unprotected = sites;
}

bool provides(const std::vector<fs::path>& files, const std::string& library) {
  return std::ranges::any_of(files, [&](const fs::path& file) {
    return (file.filename().string() + ".")
        .starts_with(fs::path(library).filename().string() + ".");
  });
}

BuildRecord audit_build(const Evidence& evidence, const Strings& mitigations) {
  const bool is_surveyed = evidence.variant.is_prebuilt();
  const audit::Options options{.mitigations = is_surveyed ? audit::mitigation_names() : mitigations,
                               .max_sites = stored_sites};
  BuildRecord record;
  std::map<std::string, std::vector<audit::Finding>> findings; // by mitigation
  Strings hashes;
  std::map<std::string, fs::path> library_files;
  for (const auto& program : evidence.used.opened) {
    const audit::FileAudit file = audit::audit_file(program, options);
    record.programs.push_back(evidence.short_name(program));
    append(hashes, {record.programs.back(), sha256_of_file(program)});
    record.code_bytes += file.code_bytes;
    append_new(record.unhardened_libraries, libraries_of(program, file, library_files));
    for (audit::Finding finding : file.findings) {
      // Promises are spelled for x86-64 unless the compiler is known to be for another target.
      if (!finding.is_for_architecture() && file.runs_here) {
        finding.verdict = AuditVerdict::absent;
        finding.note = fmt::format("it does not exist on {}", file.architecture);
      }
      if (finding.is_for_architecture() || contains(mitigations, finding.mitigation)) {
        findings[finding.mitigation].push_back(finding);
      }
    }
  }
  record.programs_sha256 = sha256_of_fields(hashes);
  record.code_sha256 = audit::hash_of_code(evidence.used.opened);
  std::erase_if(record.unhardened_libraries, [&](const std::string& library) {
    return provides(evidence.used.opened, library);
  });
  for (const auto& name :
       evidence.variant.mitigations.empty() ? Strings() : record.unhardened_libraries) {
    const fs::path& file = library_files[name];
    if (file.empty() || is_within(file, build::library_folder_of(evidence.build.tree))) {
      continue;
    }
    try {
      if (auto coverage = coverage_of_library(file, evidence.variant.mitigations);
          !coverage.empty()) {
        record.other_libraries[name] = std::move(coverage);
      }
    } catch (const Error& error) {
      record.notes.push_back(
          fmt::format("the library {} cannot be audited, so its protection is not known: {}", name,
                      error.what()));
    }
  }
  for (const auto& mitigation : mitigations) {
    if (findings.contains(mitigation)) {
      record.coverage.push_back(coverage_of(audit::combine(findings[mitigation])));
    }
  }
  if (is_surveyed) {
    for (const auto& [mitigation, parts] : findings) {
      record.survey.push_back(coverage_of(audit::combine(parts)));
      record.survey.back().unprotected.clear();
    }
  }
  return record;
}

} // namespace flagcost::verify
