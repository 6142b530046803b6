#include "study/verify.hpp"

#include "audit/audit.hpp"
#include "study/provenance.hpp"
#include "support/environment.hpp"
#include "support/error.hpp"
#include "support/file_kind.hpp"
#include "support/hash.hpp"

#include <algorithm>

namespace flagcost::study {
namespace {

constexpr std::size_t stored_sites = 50;
constexpr std::string_view shim_remedy =
    "have the build call the compiler as $CC, cc or gcc and not by an absolute path, and start "
    "from a tree without build products";

// The shared libraries that a program pulls in, those of its libraries included.
Strings libraries_of(const fs::path& program, const audit::FileAudit& facts) {
  Strings names = facts.needed;
  if (!facts.interpreter.empty()) {
    for (const auto& line :
         lines(capture({.arguments = {facts.interpreter, "--list", program.string()}}).out)) {
      if (const auto arrow = line.find(" => "); arrow != std::string::npos) {
        append_new(names, {std::string(trim(line.substr(0, arrow)))});
      }
    }
  }
  return names;
}

// libz.so.1 may be the file libz.so.1.3.
bool provides(const std::vector<fs::path>& files, const std::string& library) {
  return std::ranges::any_of(files, [&](const fs::path& file) {
    return (file.filename().string() + ".")
        .starts_with(fs::path(library).filename().string() + ".");
  });
}

Coverage coverage_of(const audit::Finding& finding) {
  Coverage coverage{finding.mitigation, std::string(name_of(finding.verdict)),
                    finding.protected_sites, finding.total_sites, finding.note};
  for (const auto& site : finding.unprotected) {
    if (coverage.unprotected.size() < stored_sites) {
      coverage.unprotected.push_back(
          {site.function, site.address, site.file, site.line, site.reason});
    }
  }
  return coverage;
}

// A built program that the run calls by its bare name or in a system folder, which finds the
// system's; or empty.
fs::path shadowed_program(const Observed& observed) {
  std::string script = observed.workload->run + "\n" + observed.workload->server.start;
  std::ranges::replace_if(script, [](char c) { return contains(";|&(`", {&c, 1}); }, '\n');
  for (const auto& command : lines(replace_all(script, "exec ", ""))) {
    const fs::path called = split(trim(command), ' ').front();
    const auto is_named = [&](const fs::path& program) {
      return program.filename() == (called.is_absolute() ? called.filename() : called);
    };
    const auto built = std::ranges::find_if(observed.built, is_named);
    if (built != observed.built.end() && std::ranges::none_of(observed.loaded, is_named) &&
        !find_programs(called.string()).empty()) {
      return built->lexically_relative(observed.build->tree);
    }
  }
  return {};
}

// A file from elsewhere that the run loaded in place of an installed one with other bytes; or
// empty.
fs::path loaded_twin(const Observed& observed) {
  // libz.so.1.2 stands in for libz.so.1.3.
  const auto family_of = [](const fs::path& file) {
    const std::string name = file.filename().string();
    const auto version = name.find(".so.");
    return version == std::string::npos ? name : name.substr(0, name.find('.', version + 4));
  };
  const fs::path root = observed.build->tree / observed.workload->installed_in;
  for (const auto& file : observed.traced) {
    for (const auto& own : observed.built) {
      if (family_of(own) == family_of(file) && is_within(own, root) &&
          !is_within(file, observed.build->tree) && sha256_of_file(own) != sha256_of_file(file)) {
        return file;
      }
    }
  }
  return {};
}

// Why the run does not tell of this build's programs, or empty.
std::string why_not_used(const Observed& observed, const BuildRecord& record) {
  if (observed.workload->run.empty()) {
    return observed.loaded.empty() ? "its packages hold no program or shared library to audit" : "";
  }
  if (const fs::path twin = loaded_twin(observed); !twin.empty()) {
    return fmt::format("the run loaded {} and not this build's own; call programs by their bare "
                       "names, and link without an RPATH (-Wl,--enable-new-dtags)",
                       twin.string());
  }
  if (observed.loaded.empty()) {
    return observed.workload->installed_in.empty()
               ? "the run used no program or library that the build made; call it as ./program or "
                 "\"$BUILD/program\", or set LD_LIBRARY_PATH for a library"
               : "the run used no program or library of this build; call one by its bare name, or "
                 "run a program that is linked dynamically to one";
  }
  for (const auto& library : record.unhardened_libraries) {
    if (provides(observed.built, library)) {
      return fmt::format(
          "the run loaded another copy of {} than the rebuilt one; set LD_LIBRARY_PATH in the run "
          "command, and link without an RPATH (-Wl,--enable-new-dtags)",
          library);
    }
  }
  if (const fs::path program = shadowed_program(observed); !program.empty()) {
    return fmt::format("the run calls the system's {0} and not the rebuilt one; call it as ./{1} "
                       "or \"$BUILD/{1}\"",
                       program.filename().string(), program.string());
  }
  return "";
}

// "pie, fortify (in part)".
Strings present_in(const std::vector<Coverage>& coverages) {
  Strings found;
  for (const auto& coverage : coverages) {
    if (coverage.verdict == name_of(AuditVerdict::full)) {
      found.push_back(coverage.mitigation);
    } else if (coverage.verdict == name_of(AuditVerdict::partial)) {
      found.push_back(coverage.mitigation + " (in part)");
    }
  }
  return found;
}

void note_what_lacks_flags(const Observed& observed, BuildRecord& record) {
  if (const Strings foreign = foreign_objects(*observed.build);
      !foreign.empty() && compiled_anything(*observed.build)) {
    append_new(record.notes,
               {fmt::format("{} did not get the flags, such as {}",
                            counted(foreign.size(), "object file"), foreign.front())});
  }
  for (const auto& program : foreign_programs(observed)) {
    append_new(
        record.notes,
        {fmt::format(
            "{} was not linked under that name through the compiler, so it may lack the flags",
            program.lexically_relative(observed.build->tree).string())});
  }
}

} // namespace

std::vector<fs::path> programs_in(const fs::path& tree) {
  std::vector<fs::path> files = files_below(tree);
  std::erase_if(files,
                [](const fs::path& file) { return kind_of_file(file) != FileKind::program; });
  return files;
}

void audit_build(const Observed& observed, const Strings& mitigations, BuildRecord& record) {
  // With no name the audit looks for everything, so ask for the cheapest one instead.
  audit::Options options{.mitigations = mitigations.empty() ? Strings{"pie"} : mitigations,
                         .max_sites = stored_sites};
  if (observed.ready) {
    options.mitigations = audit::mitigation_names();
  }
  std::map<std::string, std::vector<audit::Finding>> findings;
  Strings hashes;
  for (const auto& program : observed.loaded) {
    const audit::FileAudit file = audit::audit_file(program, options);
    record.programs.push_back(program.lexically_relative(observed.build->tree).string());
    append(hashes, {record.programs.back(), sha256_of_file(program)});
    record.code_bytes += file.code_bytes;
    append_new(record.unhardened_libraries, libraries_of(program, file));
    for (const auto& finding : file.findings) {
      findings[finding.mitigation].push_back(finding);
    }
  }
  record.programs_sha256 = sha256_of_fields(hashes);
  record.code_sha256 = audit::hash_of_code(observed.loaded);
  const auto is_library = [](const std::string& name) {
    return name.ends_with(".so") || contains(name, ".so.");
  };
  if (!record.programs.empty() && !observed.workload->run.empty() &&
      std::ranges::all_of(record.programs, is_library)) {
    append_new(record.notes,
               {fmt::format("the run used only {} from this build, so the cost and the audit are "
                            "those of that alone, and only if the timed work is done there",
                            join(record.programs, ", "))});
  }
  std::erase_if(record.unhardened_libraries,
                [&](const std::string& library) { return provides(observed.loaded, library); });
  for (const auto& mitigation : mitigations) {
    if (findings.contains(mitigation)) {
      record.coverage.push_back(coverage_of(audit::combine(findings[mitigation])));
    }
  }
  if (observed.ready) {
    for (const auto& [mitigation, parts] : findings) {
      record.survey.push_back(coverage_of(audit::combine(parts)));
      record.survey.back().unprotected.clear();
    }
    return;
  }
  note_what_lacks_flags(observed, record);
}

std::string why_not_applied(const Observed& observed, const BuildRecord& record,
                            bool code_like_baseline) {
  if (!observed.ready && !compiled_anything(*observed.build)) {
    return fmt::format("no compilation got the flags; {}", shim_remedy);
  }
  if (std::string reason = why_not_used(observed, record); !reason.empty()) {
    return reason;
  }
  if (!observed.ready && code_like_baseline &&
      foreign_programs(observed).size() == observed.loaded.size()) {
    return fmt::format("{} was not built with the flags; {}", record.programs.front(), shim_remedy);
  }
  for (const auto& coverage : record.coverage) {
    if (coverage.verdict != name_of(AuditVerdict::absent)) {
      continue;
    }
    if (observed.ready) {
      return fmt::format("the name {} promises {}, of which {} has no trace; mend the build, or "
                         "give it another name",
                         record.variant, coverage.mitigation, join(record.programs, ", "));
    }
    return fmt::format(
        "the flags left no trace of {} in {}: {}", coverage.mitigation, join(record.programs, ", "),
        coverage.unprotected.empty() ? coverage.note : coverage.unprotected.front().reason);
  }
  return "";
}

std::string why_sameness_is_doubtful(const Observed& observed) {
  const Strings foreign = foreign_objects(*observed.build);
  return foreign.empty()
             ? ""
             : fmt::format("the flags changed no code, and {} did not get them, such as {}; {}",
                           counted(foreign.size(), "object file"), foreign.front(), shim_remedy);
}

bool looks_like(const BuildRecord& record, const BuildRecord& baseline) {
  return record.code_bytes == baseline.code_bytes &&
         std::ranges::all_of(record.coverage, [&](const Coverage& coverage) {
           const auto same =
               std::ranges::find(baseline.coverage, coverage.mitigation, &Coverage::mitigation);
           return same != baseline.coverage.end() &&
                  same->protected_sites == coverage.protected_sites;
         });
}

Strings already_in_baseline(const BuildRecord& record, const BuildRecord& baseline) {
  std::vector<Coverage> promised = baseline.coverage;
  std::erase_if(promised, [&](const Coverage& coverage) {
    return std::ranges::count(record.coverage, coverage.mitigation, &Coverage::mitigation) == 0;
  });
  const Strings found = present_in(promised);
  if (found.empty()) {
    return {};
  }
  return {fmt::format("{} already has {}, so the slowdown is not the whole cost of that",
                      baseline.variant, join(found, ", "))};
}

Strings survey_notes(const BuildRecord& record, const BuildRecord* baseline) {
  if (record.survey.empty()) {
    return {};
  }
  const auto list = [](const Strings& all, const Strings& but) {
    Strings rest = all;
    std::erase_if(rest, [&](const std::string& item) { return contains(but, item); });
    return rest.empty() ? "nothing" : join(rest, ", ");
  };
  const Strings own = present_in(record.survey);
  if (!baseline) {
    return {"the audit finds " + list(own, {})};
  }
  const Strings base = present_in(baseline->survey);
  return {fmt::format("against {}, the audit finds that it gains {} and loses {}",
                      baseline->variant, list(own, base), list(base, own))};
}

} // namespace flagcost::study
