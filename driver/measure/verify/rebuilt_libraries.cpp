#include "audit/mitigations/audit.hpp"
#include "measure/verify/checks.hpp"

namespace flagcost::verify {
namespace {

// Returns a reason, with the remedy, if the build's programs did not run on its libraries.
std::optional<std::string> why_libraries_unused(const Evidence& evidence) {
  const build::LibraryFiles rebuilt = evidence.library_set.files();
  if (!rebuilt.empty() && std::ranges::all_of(rebuilt, build::is_linked_in)) {
    return std::nullopt;
  }
  const auto outside = filtered(evidence.used.loaded_by_build, [&](const fs::path& file) {
    return !is_within(file, evidence.build.tree);
  });
  if (outside.empty()) {
    return "only the build's own, dynamically linked executables get rebuilt libraries, and the "
           "run started none; link without -static, build the program that the run starts, or "
           "leave out --rebuild";
  }
  for (const auto& file : outside) {
    if (!is_within(file, build::library_folder_of(evidence.build.tree)) &&
        rebuilt.contains(libraries::soname_of(file))) {
      return fmt::format("the run loaded {} and not the rebuilt one; link through the compiler, "
                         "leave the RPATH as it is, and do not load libraries by their paths",
                         file.string());
    }
  }
  return std::nullopt;
}

// Audits what the run has used of the library. That has no files if it has used nothing.
RebuiltLibrary audit_used_part(const libraries::BuiltLibrary& library, const Evidence& evidence,
                               const BuildRecord& record) {
  if (library.name() == rust_library) {
    const Strings files{std::string(rust_library_file)};
    const bool is_used =
        !record.rust_compiler.empty() && contains(record.unhardened_libraries, files[0]);
    return {library.recipe, is_used ? files : Strings(), "", coverage_of_rust_library(evidence)};
  }
  const fs::path folder = build::library_folder_of(evidence.build.tree);
  const Strings names = filtered(std::views::keys(library.files), [&](const std::string& name) {
    return std::ranges::count(evidence.used.loaded_by_build, folder / name) > 0;
  });
  const auto paths = transformed(names, [&](const std::string& name) { return folder / name; });
  return {library.recipe, names, audit::hash_of_code(paths),
          coverage_in(paths, evidence.variant.mitigations)};
}

std::optional<std::string> why_flags_are_missing(const libraries::BuiltLibrary& library,
                                                 const RebuiltLibrary& audited) {
  // A variant may have flags only for the C beside it, which a note then says.
  if (library.name() == rust_library && library.recipe.flags.rust.empty()) {
    return std::nullopt;
  }
  if (!compiled_anything(library.build) && library.build.crates.empty()) {
    return fmt::format("no compilation of {} got the flags, as its build does not call the "
                       "compiler by name; leave it out of --rebuild",
                       library.name());
  }
  for (const Finding& coverage : audited.coverage) {
    if (coverage.verdict == AuditVerdict::absent &&
        !contains(library.recipe.excused, coverage.mitigation)) {
      return fmt::format("the flags left no trace of {} in {}; leave {} out of --rebuild",
                         coverage.mitigation, join(audited.files, ", "), library.name());
    }
  }
  return std::nullopt;
}

// A distribution builds its libraries with some hardening, which the baseline's have too.
Strings present_in_baseline(const Evidence& evidence, const Strings& names) {
  if (evidence.variant.is_baseline()) {
    return {};
  }
  const build::LibraryFiles files = evidence.baseline_library_set.files();
  const Strings shared = filtered(names, [&](const auto& name) { return files.contains(name); });
  const auto paths = transformed(shared, [&](const auto& name) { return files.at(name).path; });
  // In a large library a few sites look protected by chance, so half of them must be.
  return present_in(filtered(coverage_in(paths, evidence.variant.mitigations), [](auto& found) {
    return 2 * found.protected_sites >= found.total_sites;
  }));
}

} // namespace

std::optional<std::string> add_rebuilt_libraries(const Evidence& evidence, BuildRecord& record) {
  if (auto reason = why_libraries_unused(evidence)) {
    return reason;
  }
  append(record.notes, evidence.library_set.notes);
  for (const auto& library : evidence.library_set.libraries) {
    RebuiltLibrary audited = audit_used_part(*library, evidence, record);
    if (audited.files.empty()) {
      record.notes.push_back(
          fmt::format("{} was rebuilt, but the run does not load it", library->name()));
      continue;
    }
    if (auto reason = why_flags_are_missing(*library, audited)) {
      return reason;
    }
    append(record.notes, library->recipe.notes);
    if (const Strings found = present_in_baseline(evidence, audited.files); !found.empty()) {
      record.notes.push_back(
          fmt::format("{} already has {} under {}, so the slowdown is not the whole cost of that",
                      library->name(), join(found, ", "), evidence.variant.baseline));
    }
    record.unhardened_libraries = without(record.unhardened_libraries, audited.files);
    record.other_libraries.erase(audited.files.front()); // Rust's library was audited as one
    record.rebuilt_libraries.push_back(std::move(audited));
  }
  if (!record.rebuilt_libraries.empty()) {
    record.program_coverage = record.coverage;
  }
  for (const auto& library : record.rebuilt_libraries) {
    for (const auto& coverage : library.coverage) {
      if (auto* sum = find_by(record.coverage, coverage.mitigation, &Finding::mitigation)) {
        *sum = sum_of({*sum, coverage});
      }
    }
  }
  return std::nullopt;
}

} // namespace flagcost::verify
