#include "study/steps/build_queue.hpp"
#include "study/steps/libraries.hpp"

namespace flagcost::study {
namespace {

// The archive keeps only its newest versions.
Strings notes_on_version(const Workload& library) {
  const std::string& installed = library.source.version;
  if (installed.empty() || library.provenance.source.ends_with(" " + installed)) {
    return {};
  }
  return {
      fmt::format("{} was built from the {}, as the source of the installed {} is not to be had",
                  library.name, library.provenance.source, installed)};
}

std::optional<Failure> failure_under(const std::string& variant, const ChosenLibrary& chosen) {
  if (!chosen.source) {
    return Failure{Status::no_source, chosen.why_no_source};
  }
  const build::Build& build = chosen.builds.at(variant)->build;
  const Status status = build.is_unsupported ? Status::unsupported : Status::build_failed;
  return build.failure ? std::optional(Failure{status, *build.failure}) : std::nullopt;
}

// A variant must have the same libraries rebuilt as its baseline, so it fails if one of them does
// not build. But if `--rebuild all` found a library that fails under the baseline, both go without
// it.
void add_to_set(libraries::LibrarySet& library_set, const Variant& variant,
                const ChosenLibrary& chosen) {
  const std::string& name = chosen.library.workload.name;
  if (const auto failure = failure_under(variant.baseline, chosen); failure && !chosen.is_named) {
    library_set.notes.push_back(fmt::format("{} was not rebuilt: {}", name, failure->reason));
  } else if (const auto own = failure_under(variant.name, chosen)) {
    library_set.failure = library_set.failure.value_or(
        Failure{own->status, fmt::format("the library {}: {}", name, own->reason)});
  } else {
    library_set.libraries.push_back(chosen.builds.at(variant.name));
  }
}

} // namespace

void build_libraries(const Plan& plan, ChosenLibraries& libraries, const fs::path& cache,
                     unsigned jobs, Progress& progress) {
  std::vector<PendingBuild> pending;
  std::vector<std::shared_ptr<libraries::BuiltLibrary>> built;
  for (auto& [name, chosen] : libraries) {
    for (const Variant& variant : rebuilding_variants(plan)) {
      if (!chosen.source) {
        continue;
      }
      const auto& one = built.emplace_back(std::make_shared<libraries::BuiltLibrary>());
      one->recipe = recipe::library_under(chosen.library, chosen.source->folder, variant.flags,
                                          plan.implications);
      append(one->recipe.notes, notes_on_version(chosen.library.workload));
      chosen.builds[variant.name] = one;
      pending.push_back({one->request(*chosen.source, plan.toolchain_of(variant)),
                         fmt::format("{} under {}", name, variant.name), &one->build,
                         chosen.library.compiler_calls});
    }
  }
  if (!pending.empty()) {
    make_builds(pending, "library build", libraries::library_builder(cache, jobs), jobs, progress);
  }
  std::ranges::for_each(built, &libraries::BuiltLibrary::find_files);
}

void assemble_library_sets(const Plan& plan, const ChosenLibraries& libraries,
                           std::vector<PreparedWorkload>& workloads, Progress& progress) {
  Strings warnings;
  for (auto& prepared : workloads) {
    const auto found_before = prepared.library_sets; // by the baselines' trial runs
    for (const Variant& variant : rebuilding_variants(plan)) {
      libraries::LibrarySet& library_set = prepared.library_sets.at(variant.name);
      library_set.notes = found_before.at(variant.baseline).notes;
      if (found_before.at(variant.baseline).failure && !variant.is_baseline()) {
        library_set.failure = {
            Status::missing,
            fmt::format("its libraries are not known, as {} failed", variant.baseline)};
      }
      for (const auto& [name, chosen] : libraries) {
        if (chosen.workloads.contains(prepared.workload.name)) {
          add_to_set(library_set, variant, chosen);
        }
      }
      append_new(warnings, library_set.notes);
    }
  }
  for (const auto& warning : warnings) {
    progress.warn(warning);
  }
}

} // namespace flagcost::study
