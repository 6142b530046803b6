#include "audit/inventory/closure.hpp"
#include "base/support/hash.hpp"
#include "measure/verify/checks.hpp"

#include <mutex>

namespace flagcost::verify {
namespace {

constexpr std::size_t stored_sites = 50;
constexpr std::uint64_t most_helper_bytes = 16'384;

std::vector<audit::FileAudit> audit_all(const std::vector<fs::path>& files,
                                        const Strings& mitigations) {
  return transformed(files, [&](const fs::path& file) {
    return audit::audit_file(
        file, {.mitigations = mitigations, .max_sites = stored_sites, .wants_languages = true});
  });
}

// Returns one finding for each mitigation, for the files together.
std::vector<Finding> joint_findings(const std::vector<audit::FileAudit>& files,
                                    const Strings& mitigations) {
  return transformed(files.empty() ? Strings() : mitigations, [&](const std::string& mitigation) {
    return sum_of(transformed(files, [&](const audit::FileAudit& file) {
      Finding finding = *find_by(file.findings, mitigation, &Finding::mitigation);
      // Promises are spelled for x86-64 unless the compiler is known to be for another target.
      if (!finding.is_for_architecture() && file.runs_here) {
        finding.verdict = AuditVerdict::absent;
        finding.note = fmt::format("it does not exist on {}", file.architecture);
      }
      if (files.size() > 1 && finding.verdict == AuditVerdict::unverifiable &&
          audit::mitigation_named(mitigation).can_be_seen()) {
        finding.note += fmt::format(" (in {})", fs::path(file.path).filename().string());
      }
      return finding;
    }));
  });
}

// Returns the files that the build's programs load: as the watched run showed them, or else as the
// loader would find them.
std::vector<fs::path> files_loaded_by(const Evidence& evidence) {
  if (evidence.is_watched) {
    return evidence.used.loaded_by_build;
  }
  inventory::Inventory programs(transformed(evidence.used.opened, &fs::path::native));
  Strings files;
  for (const inventory::Closure& closure : add_closures(programs)) {
    append_new(files, closure.libraries);
  }
  return {files.begin(), files.end()};
}

// Names the shared libraries from outside the build, and any runtime that is linked in.
Strings other_libraries_of(const Evidence& evidence, const std::vector<audit::FileAudit>& programs,
                           const std::vector<fs::path>& loaded) {
  // The audit leaves linked-in runtimes out. Every program has a few small helpers of theirs.
  Strings names;
  for (const audit::FileAudit& program : programs) {
    append_new(names, program.needed);
    if (program.has_rust_library || program.languages.contains(Language::rust)) {
      append_new(names, {std::string(rust_library_file)});
    }
    if (program.bytes.runtime > most_helper_bytes &&
        (!program.has_rust_library || program.needed.empty())) {
      append_new(names, {program.needed.empty() ? "libc (linked statically)"
                                                : "the compiler's runtime (linked statically)"});
    }
  }
  for (const fs::path& file : loaded) {
    if (!is_within(file, evidence.build.tree) && !file.filename().native().starts_with("ld-")) {
      append_new(names, distinct({libraries::soname_of(file)}));
    }
  }
  std::erase_if(names, std::bind_front(provides, evidence.used.opened));
  return names;
}

// Every build of a study loads much the same libraries, so each is audited once. Throws Error.
audit::FileAudit audit_of_library(const fs::path& file) {
  static std::mutex mutex;
  static std::map<fs::path, audit::FileAudit> audited;
  const std::lock_guard lock(mutex);
  if (!audited.contains(file)) {
    audited.emplace(file, audit::audit_file(file, {.max_sites = 0}));
  }
  return audited.at(file);
}

void audit_other_libraries(const Evidence& evidence, const std::vector<fs::path>& loaded,
                           BuildRecord& record) {
  const Strings visible = filtered(evidence.variant.mitigations, [](const std::string& name) {
    return audit::mitigation_named(name).can_be_seen();
  });
  for (const auto& name : visible.empty() ? Strings() : record.unhardened_libraries) {
    if (name == rust_library_file) {
      record.other_libraries[name] = coverage_of_rust_library(evidence);
    }
    const auto files =
        filtered(loaded, [&](const fs::path& file) { return provides({file}, name); });
    if (files.empty() || is_within(files.front(), build::library_folder_of(evidence.build.tree))) {
      continue;
    }
    try {
      record.other_libraries[name] = joint_findings({audit_of_library(files.front())}, visible);
    } catch (const Error& error) {
      record.notes.push_back(
          fmt::format("the library {} cannot be audited, so its protection is not known: {}", name,
                      error.what()));
    }
  }
}

} // namespace

// A file without sites says nothing against the others, just as it would not if it were linked into
// them.
Finding sum_of(std::vector<Finding> findings) {
  if (find_by(findings, AuditVerdict::full, &Finding::verdict)) {
    std::erase_if(findings, std::mem_fn(&Finding::only_lacks_sites));
  }
  Finding sum = audit::combine(findings);
  sum.only_lacks_sites = sum.verdict == AuditVerdict::unverifiable &&
                         std::ranges::all_of(findings, [](const Finding& finding) {
                           return finding.only_lacks_sites || !is_unproven(finding.verdict);
                         });
  sum.unprotected.resize(std::min(sum.unprotected.size(), stored_sites));
  return sum;
}

std::vector<Finding> coverage_in(const std::vector<fs::path>& files, const Strings& mitigations) {
  return mitigations.empty() ? std::vector<Finding>()
                             : joint_findings(audit_all(files, mitigations), mitigations);
}

std::vector<Finding> coverage_of_rust_library(const Evidence& evidence) {
  const Strings& mitigations = evidence.variant.mitigations;
  auto programs = transformed(evidence.used.opened, [&](const fs::path& file) {
    return audit::audit_file(file, {.mitigations = mitigations,
                                    .max_sites = stored_sites,
                                    .judges_rust_library = true,
                                    .wants_languages = true});
  });
  std::erase_if(programs, std::not_fn(&audit::FileAudit::has_rust_library));
  // What the headers show is the program's.
  const Strings of_code = filtered(mitigations, [](const std::string& name) {
    return audit::mitigation_named(name).scan != nullptr;
  });
  return joint_findings(programs, of_code);
}

bool provides(const std::vector<fs::path>& files, const std::string& library) {
  return std::ranges::any_of(files, [&](const fs::path& file) {
    return (file.filename().string() + ".")
        .starts_with(fs::path(library).filename().string() + ".");
  });
}

std::map<std::string, fs::path> outside_libraries_of(const Evidence& evidence) {
  std::map<std::string, fs::path> files;
  for (const fs::path& file : evidence.used.loaded_by_build) {
    if (!is_within(file, evidence.build.tree.parent_path())) {
      files[libraries::soname_of(file)] = file;
    }
  }
  return files;
}

BuildRecord audit_build(const Evidence& evidence, const Strings& mitigations) {
  const Strings surveyed = evidence.variant.is_prebuilt() ? audit::mitigation_names() : Strings();
  auto programs = audit_all(evidence.used.opened, surveyed.empty() ? mitigations : surveyed);
  // Where code may have been compiled without the flags, a lack of sites is a reason for doubt.
  if (evidence.variant.is_prebuilt() || !programs_without_flags(evidence).empty() ||
      !objects_without_flags(evidence).empty()) {
    for (audit::FileAudit& program : programs) {
      for (Finding& finding : program.findings) {
        finding.only_lacks_sites = false;
      }
    }
  }
  BuildRecord record{.code_sha256 = audit::hash_of_code(evidence.used.opened),
                     .coverage = joint_findings(programs, mitigations),
                     .survey = filtered(joint_findings(programs, surveyed),
                                        std::mem_fn(&Finding::is_for_architecture))};
  for (Finding& finding : record.survey) {
    finding.unprotected.clear();
  }
  Strings hashes;
  for (const audit::FileAudit& program : programs) {
    record.programs.push_back(evidence.short_name(program.path));
    append(hashes, {record.programs.back(), program.sha256});
    record.code_bytes += program.code_bytes;
  }
  record.programs_sha256 = sha256_of_fields(hashes);
  const auto crates = crates_of(evidence.build);
  record.rust_compiler = join(distinct(transformed(crates, &shim::RustCall::compiler)), ", ");
  record.rust_flags = crates.empty() ? Strings() : crates.front().flags;
  if (!mitigations.empty() && std::ranges::any_of(programs, [](const audit::FileAudit& program) {
        return program.languages.contains(Language::rust) &&
               (!program.has_rust_library || program.bytes.runtime < most_helper_bytes);
      })) {
    record.notes.emplace_back("the audit cannot tell Rust's std from the program's own code, as "
                              "happens under LTO, and counts them together");
  }
  std::vector<fs::path> loaded = files_loaded_by(evidence);
  record.unhardened_libraries = other_libraries_of(evidence, programs, loaded);
  append(loaded, evidence.used.loaded); // a library of the build may run in another program
  audit_other_libraries(evidence, loaded, record);
  return record;
}

} // namespace flagcost::verify
