#include "audit/audit.hpp"
#include "support/hash.hpp"
#include "verify/checks.hpp"

namespace flagcost::verify {
namespace {

constexpr std::size_t stored_sites = 50;

// Returns the shared libraries that a program loads, directly or through other libraries, and the
// runtime that is linked into it.
Strings libraries_of(const fs::path& program, const audit::FileAudit& facts) {
  Strings names = facts.needed;
  if (facts.runs_here && !facts.interpreter.empty()) {
    for (const auto& line :
         lines(capture({.arguments = {facts.interpreter, "--list", program.string()}}).out)) {
      if (const auto arrow = line.find(" => "); arrow != std::string::npos) {
        append_new(names, {std::string(trim(line.substr(0, arrow)))});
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
  for (const auto& program : evidence.used.opened) {
    const audit::FileAudit file = audit::audit_file(program, options);
    record.programs.push_back(evidence.short_name(program));
    append(hashes, {record.programs.back(), sha256_of_file(program)});
    record.code_bytes += file.code_bytes;
    append_new(record.unhardened_libraries, libraries_of(program, file));
    for (const auto& finding : file.findings) {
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
