#include "explain/rebuild.hpp"

#include "audit/audit.hpp"

#include "support/error.hpp"
#include "support/parallel.hpp"

#include <algorithm>

namespace flagcost::explain {
namespace {

source::Snapshot source_as_measured(const Workload& workload, const fs::path& replacement,
                                    const build::Cache& cache) {
  if (const auto kept = source::SourceCache(cache.folder())
                            .find(workload.provenance.source_sha256, workload.provenance.source)) {
    return *kept;
  }

  try {
    source::Snapshot found =
        cache.add_source(replacement.empty() ? workload.source : Source{.path = replacement});
    if (found.sha256 != workload.provenance.source_sha256) {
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

build::Build must_build(const build::Builder& builder, const build::BuildRequest& request,
                        const BuildRecord& record, Progress& progress) {
  if (!builder.is_cached(request)) {
    progress.say(fmt::format("building {} under {}", record.workload, record.variant));
  }
  build::Build build = builder.build(request);
  if (build.failure) {
    fail("{} cannot be built again under {}: {}", record.workload, record.variant, *build.failure);
  }
  return build;
}

// Line tables are taken only from a build whose code is that of the build without them.
build::Build build_with_lines(const build::Builder& builder, const build::BuildRequest& plain,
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
  build::BuildRequest request = plain;
  request.flags.compile.emplace_back("-g1");
  build::Build with_lines = must_build(builder, request, record, progress);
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

// The link sources are written to `folder` from their stored text, as their files may be gone.
Flags with_link_sources_in(const fs::path& folder, Flags flags) {
  for (std::size_t index = 0; auto& source : flags.link_sources) {
    source.path = folder / std::to_string(index++) / source.path.filename();
    write_file(source.path, source.text);
  }
  return flags;
}

} // namespace

Rebuilt::Rebuilt(const Results& results, const Workload& stored, const Variant& measured,
                 const fs::path& source, const build::Cache& cache, unsigned jobs,
                 Progress& progress)
    : workload(stored), baseline{results.study.variant(measured.baseline)}, variant{measured} {
  const std::array subjects{&baseline, &variant};
  const MeasureSettings& settings = results.study.settings;
  const source::Snapshot common_source =
      measured.is_prebuilt() ? source::Snapshot() : source_as_measured(workload, source, cache);
  const build::Builder builder(cache.folder(), jobs);
  notes.resize(subjects.size());
  parallel_for(subjects.size(), jobs, [&](std::size_t index) {
    const Variant& own = subjects.at(index)->variant;
    const TemporaryFolder link_sources;
    const source::Snapshot tree =
        own.is_prebuilt() ? cache.add_prebuilt(own.prebuilt) : common_source;
    const auto toolchain =
        own.is_prebuilt() ? nullptr : build::find_installed_toolchain(own.tools.compiler_path);
    subjects.at(index)->build = build_with_lines(
        builder,
        {&workload, &tree, toolchain.get(), with_link_sources_in(link_sources.path(), own.flags),
         settings.padding_seed(0), settings.long_step_seconds()},
        results.build(workload.name, own.name), notes[index], progress);
  });
  std::erase(notes, "");
  for (Subject* subject : subjects) {
    const build::Build& build = subject->build;

    for (const auto& path :
         programs_of(results.build(workload.name, subject->variant.name), build)) {
      if (subject->programs
              .emplace_back(path, std::vector{build.tree, build.tree / workload.build.copy_to})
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
