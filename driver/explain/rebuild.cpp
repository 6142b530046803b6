#include "explain/rebuild.hpp"

#include "audit/audit.hpp"
#include "recipe/stored.hpp"
#include "study/run_study.hpp"
#include "support/error.hpp"
#include "support/parallel.hpp"

#include <algorithm>

namespace flagcost::explain {
namespace {

source::Snapshot source_as_measured(const WorkloadRecord& workload, Source origin,
                                    const fs::path& replacement,
                                    const study::Workplace& workplace) {
  if (const auto kept =
          source::SourceCache(workplace.cache()).find(workload.source_sha256, workload.source)) {
    return *kept;
  }
  if (!replacement.empty()) {
    origin = {.path = replacement};
  }
  try {
    source::Snapshot found = source::obtain(origin, workplace.cache(), workplace.not_sources());
    if (found.sha256 != workload.source_sha256) {
      fail("{} has changed since", found.description);
    }
    return found;
  } catch (const Error& error) {
    fail("the source that {} was measured with is not in the cache, and {}. Name that cache with "
         "--cache, give the source with --source PATH, or run the study again",
         workload.name, trim(error.what()));
  }
}

bool has_line_tables(const build::Build& build) {
  return std::ranges::all_of(build.log, [](const shim::Invocation& invocation) {
    bool has_them = invocation.sources.empty();
    for (const auto& word : invocation.arguments) {
      has_them = contains(Strings{"-g", "-g1", "-g2", "-g3", "-ggdb"}, word) ||
                 (has_them && word != "-g0");
    }
    return has_them;
  });
}

std::vector<fs::path> programs_of(const BuildRecord& record, const build::Build& build) {
  std::vector<fs::path> paths;
  paths.reserve(record.programs.size());
  for (const auto& name : record.programs) {
    paths.push_back(build.tree / name);
  }
  return paths;
}

build::Build must_build(const build::Builder& builder, const build::Job& job,
                        const BuildRecord& record, Progress& progress) {
  if (!builder.is_cached(job)) {
    progress.say(fmt::format("building {} under {}", record.workload, record.variant));
  }
  build::Build build = builder.build(job);
  if (!build.failure.empty()) {
    fail("{} cannot be built again under {}: {}", record.workload, record.variant, build.failure);
  }
  return build;
}

// Line tables are taken only from a build whose code is that of the build without them.
build::Build build_with_lines(const build::Builder& builder, const build::Job& plain,
                              const BuildRecord& record, std::string& note, Progress& progress) {
  const auto code_of = [&](const build::Build& build) {
    return audit::hash_of_code(programs_of(record, build));
  };
  if (builder.is_cached(plain) || !plain.toolchain) {
    build::Build build = must_build(builder, plain, record, progress);
    if (has_line_tables(build) && code_of(build) == record.code_sha256) {
      return build;
    }
  }
  build::Job job = plain;
  job.flags.flags.emplace_back("-g1");
  build::Build with_lines = must_build(builder, job, record, progress);
  if (code_of(with_lines) == record.code_sha256) {
    return with_lines;
  }
  build::Build without = must_build(builder, plain, record, progress);
  if (code_of(without) != record.code_sha256) {
    note = fmt::format("The code of {} is not byte for byte the code that was measured: the tools "
                       "have changed, or the build is not repeatable.",
                       record.variant);
    return with_lines;
  }
  note = fmt::format("Built with -g1, {} has other code than was measured, so the measured build "
                     "is used, without source lines.",
                     record.variant);
  return without;
}

study::Column column_from(const VariantRecord& variant, const fs::path& folder) {
  study::Column column{.record = variant,
                       .flags = {.flags = variant.flags, .link_flags = variant.link_flags}};
  if (variant.prebuilt.empty()) {
    column.toolchain =
        std::make_shared<const build::Toolchain>(build::find_toolchain(variant.compiler_path));
  }
  for (const auto& [name, text] : variant.link_texts) {
    write_file(
        column.flags.link_sources.emplace_back(
            folder / std::to_string(column.flags.link_sources.size()) / fs::path(name).filename()),
        text);
  }
  return column;
}

} // namespace

Rebuilt::Rebuilt(const Results& results, const WorkloadRecord& workload,
                 const VariantRecord& measured, const fs::path& source,
                 const study::Workplace& workplace, unsigned jobs, Progress& progress)
    : recipe(recipe::from_stored(workload.definition)), prepared{.recipe = &recipe},
      baseline{*std::ranges::find(results.study.variants, measured.baseline, &VariantRecord::name)},
      variant{measured} {
  const std::array subjects{&baseline, &variant};
  const TemporaryFolder link_sources;
  if (measured.prebuilt.empty()) {
    prepared.source = source_as_measured(workload, recipe.source, source, workplace);
  }
  std::vector<build::Job> plain;
  for (const Subject* subject : subjects) {
    const study::Column& column = columns.emplace_back(
        column_from(subject->variant, link_sources / std::to_string(columns.size())));
    const source::Snapshot& tree =
        prepared.source ? *prepared.source
                        : prepared.ready_builds[column.record.name] =
                              study::copy_ready_build(column.record.prebuilt, workplace);
    plain.push_back({&recipe, &tree, column.toolchain.get(), column.flags,
                     results.study.settings.layouts > 1 ? 1U : 0U,
                     results.study.settings.long_step_seconds()});
  }
  const build::Builder builder(workplace.cache(), jobs);
  notes.resize(subjects.size());
  parallel_for(subjects.size(), jobs, [&](std::size_t index) {
    Subject& subject = *subjects.at(index);
    subject.build =
        build_with_lines(builder, plain[index], results.build(workload.name, subject.variant.name),
                         notes[index], progress);
  });
  std::erase(notes, "");
  for (Subject* subject : subjects) {
    const build::Build& build = subject->build;
    prepared.builds[subject->variant.name] = {build};
    for (const auto& path :
         programs_of(results.build(workload.name, subject->variant.name), build)) {
      if (subject->programs.emplace_back(path, std::vector{build.tree, build.tree / recipe.copy_to})
              .code.is_stripped()) {
        append_new(notes, {fmt::format(
                              "{} is stripped, so its functions have no names or lines, and cannot "
                              "be matched between the builds; leave -s and strip out of the build.",
                              subject->short_name(path))});
      }
    }
  }
}

} // namespace flagcost::explain
