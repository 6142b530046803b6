#include "output/studies/libraries.hpp"

#include "output/studies/phrases.hpp"

namespace flagcost::output {
namespace {

// Writes "retpoline: the program full, libc partial 88% (669 of 759)".
std::string coverage_by_library(const BuildRecord& build, const Finding& program) {
  const auto describe = [](const std::string& name, const Finding& coverage) {
    const std::string counts =
        fmt::format(" ({} of {})", coverage.protected_sites, coverage.total_sites);
    return name + " " + format_coverage(coverage) +
           (coverage.verdict == AuditVerdict::partial && coverage.total_sites > 0 ? counts : "");
  };
  Strings parts{describe("the program", program)};
  for (const auto& library : build.rebuilt_libraries) {
    if (const auto* own = find_by(library.coverage, program.mitigation, &Finding::mitigation)) {
      parts.push_back(describe(library.recipe.workload.name, *own));
    }
  }
  return fmt::format("{} by library: {}", program.mitigation, join(parts, ", "));
}

// No build of user code reaches the kernel, so its share alone calls for no note.
std::optional<std::string> note_on_time(const BuildRecord& build, const Subtable& subtable) {
  constexpr double worth_a_note = 0.05;
  constexpr double worth_naming = 0.01;
  const auto percent = [](double share) { return fmt::format("{:.0f}%", 100 * share); };
  double user = 0;
  double kernel = 0;
  Strings places;
  bool has_library = false;
  for (const auto& [place, share] : build.time_not_rebuilt) {
    (place == TimeShare::kernel ? kernel : user) += share;
    if (place != TimeShare::kernel && share >= worth_naming) {
      places.push_back(place + " " + percent(share));
      has_library = has_library || names_shared_library(place) || place == rust_library_file;
    }
  }
  if (user < worth_a_note) {
    return std::nullopt;
  }
  return fmt::format(
      "{} of the run's CPU time lay in code that was not rebuilt{}{}, so the slowdowns leave out "
      "what the flags would cost there{}",
      percent(user), places.empty() ? "" : " (" + join(places, ", ") + ")",
      kernel < worth_a_note ? "" : " and " + percent(kernel) + " in the kernel",
      has_library && rebuilt_files(subtable).empty()
          ? "; --rebuild all gives them to the libraries too"
          : "");
}

enum class LoadedBy : std::uint8_t { all, some };

// Lists the build's libraries that no column has rebuilt, and that all or only some columns load. A
// column that did not get to run has no say.
Strings libraries_never_rebuilt(const BuildRecord& build, const Subtable& subtable,
                                LoadedBy wanted) {
  const auto is_wanted = [&](const std::string& name) {
    const bool in_all = std::ranges::all_of(subtable.builds, [&](const auto& other) {
      return other.record.programs.empty() || contains(other.record.unhardened_libraries, name);
    });
    return in_all == (wanted == LoadedBy::all);
  };
  return filtered(without(build.unhardened_libraries, rebuilt_files(subtable)), is_wanted);
}

// Writes "has relro; lacks retpoline".
std::string mitigations_of_library(const std::string& name,
                                   const std::vector<const BuildRecord*>& builds) {
  std::map<AuditVerdict, Strings> mitigations;
  for (const BuildRecord* build : builds) {
    if (build->other_libraries.contains(name)) {
      for (const Finding& coverage : build->other_libraries.at(name)) {
        append_new(mitigations[coverage.verdict], {coverage.mitigation});
      }
    }
  }
  // Each program has other parts of Rust's library.
  mitigations[AuditVerdict::absent] =
      without(mitigations[AuditVerdict::absent], mitigations[AuditVerdict::partial]);
  Strings parts;
  for (const auto& [verdict, words] : {std::pair(AuditVerdict::full, "has "),
                                       {AuditVerdict::partial, "has in part "},
                                       {AuditVerdict::absent, "lacks "}}) {
    if (const Strings& found = mitigations[verdict]; !found.empty()) {
      parts.push_back(words + join(found, ", "));
    }
  }
  return join(parts, "; ");
}

} // namespace

Strings rebuilt_files(const BuildRecord& build) {
  Strings files;
  for (const auto& library : build.rebuilt_libraries) {
    append(files, library.files);
  }
  return files;
}

Strings rebuilt_files(const Subtable& subtable) {
  Strings files;
  for (const auto& build : subtable.builds) {
    append_new(files, rebuilt_files(build.record));
  }
  return files;
}

Strings describe_rebuilt_libraries(const Table& table) {
  std::map<std::pair<std::string, std::string>, Strings> files; // by name and source
  for (const auto& subtable : table.subtables) {
    for (const auto& build : subtable.builds) {
      for (const auto& library : build.record.rebuilt_libraries) {
        const Workload& workload = library.recipe.workload;
        append_new(files[{workload.name, workload.provenance.source}], library.files);
      }
    }
  }
  return transformed(files, [](const auto& entry) {
    return fmt::format("{} ({}): {}", entry.first.first, join(entry.second, ", "),
                       entry.first.second);
  });
}

Strings unhardened_libraries(const BuildRecord& build) {
  return filtered(build.unhardened_libraries, [&](const std::string& name) {
    const auto audited = build.other_libraries.find(name);
    return audited == build.other_libraries.end() ||
           !find_by(audited->second, AuditVerdict::full, &Finding::verdict) ||
           std::ranges::any_of(audited->second, [](const Finding& coverage) {
             return is_unproven(coverage.verdict);
           });
  });
}

std::vector<OtherLibrary> other_libraries_of(const Table& table) {
  Strings names;
  std::vector<const BuildRecord*> builds;
  for (const auto& subtable : table.subtables) {
    for (const auto& build : subtable.builds) {
      append_new(names, libraries_never_rebuilt(build.record, subtable, LoadedBy::all));
      builds.push_back(&build.record);
    }
  }
  return transformed(names, [&](const auto& name) {
    return OtherLibrary{name, mitigations_of_library(name, builds)};
  });
}

Strings notes_on_libraries(const BuildRecord& build, const Subtable& subtable) {
  Strings notes =
      transformed(build.program_coverage, std::bind_front(coverage_by_library, std::cref(build)));
  if (const Strings own = libraries_never_rebuilt(build, subtable, LoadedBy::some); !own.empty()) {
    const auto describe = [&](const std::string& name) {
      return with_remark(name, mitigations_of_library(name, {&build}));
    };
    notes.push_back("not rebuilt, and loaded in only some columns: " +
                    join(transformed(own, describe), ", "));
  }
  if (const auto note = note_on_time(build, subtable)) {
    notes.push_back(*note);
  }
  return notes;
}

} // namespace flagcost::output
