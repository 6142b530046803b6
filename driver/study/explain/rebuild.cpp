#include "study/explain/rebuild.hpp"

#include "audit/mitigations/audit.hpp"
#include "base/support/parallel.hpp"
#include "measure/run/build_request.hpp"

namespace flagcost::explain {
namespace {

source::Snapshot source_as_measured(const Workload& workload, const fs::path& replacement,
                                    const build::Cache& cache) {
  const Provenance& measured = workload.provenance;
  if (auto kept =
          source::SourceCache(cache.folder()).find(measured.source_sha256, measured.source)) {
    return *kept;
  }
  try {
    source::Snapshot found =
        cache.add_source(replacement.empty() ? workload.source : Source{.path = replacement});
    if (found.sha256 != measured.source_sha256) {
      fail("{} has changed since then", found.description);
    }
    return found;
  } catch (const Error& error) {
    fail("the source that {} was measured with is not in the cache, and {}. Name that cache with "
         "--cache, give the source with --source PATH, or run the study again",
         workload.name, trim(error.what()));
  }
}

bool has_line_tables(const build::Build& build) {
  return std::ranges::all_of(build.crates, &shim::RustCall::has_lines) &&
         std::ranges::all_of(build.log, [](const shim::Invocation& invocation) {
           bool has_them = invocation.sources.empty();
           for (const auto& word : invocation.arguments) {
             has_them =
                 contains(Strings{"-g", "-g1", "-g2", "-g3", "-ggdb", shim::line_tables_flag},
                          word) ||
                 (has_them && word != "-g0");
           }
           return has_them;
         });
}

bool has_measured_code(const build::Build& build, const BuildRecord& record) {
  const auto paths =
      transformed(record.programs, [&](const auto& name) { return build.tree / name; });
  return audit::hash_of_code(paths) == record.code_sha256;
}

// Returns a build with line tables, unless asking for them changes the code that was measured.
build::Build build_with_lines(const build::Builder& builder, const build::BuildRequest& plain,
                              const BuildRecord& record, SourceLines lines, Strings& notes,
                              Progress& progress) {
  const auto make = [&](const build::BuildRequest& request) {
    if (!builder.is_cached(request)) {
      progress.say(fmt::format("building {} under {}", record.workload, record.variant));
    }
    build::Build build = builder.build(request);
    if (build.failure) {
      fail("{} cannot be built again under {}: {}", record.workload, record.variant,
           *build.failure);
    }
    return build;
  };
  if (lines == SourceLines::not_needed) {
    return make(plain);
  }
  if (builder.is_cached(plain) || !plain.toolchain) {
    if (auto build = make(plain); has_line_tables(build) && has_measured_code(build, record)) {
      return build;
    }
  }
  build::BuildRequest request = plain;
  request.flags.compile.emplace_back(shim::line_tables_flag);
  build::Build with_lines = make(request);
  if (has_measured_code(with_lines, record)) {
    return with_lines;
  }
  // With line tables, rustc has main refer to a script for debuggers, which moves all code.
  if (!with_lines.crates.empty()) {
    append_new(notes,
               {"With line tables, rustc's code is not byte for byte the code that was measured."});
    return with_lines;
  }
  if (build::Build without_lines = make(plain); has_measured_code(without_lines, record)) {
    notes.push_back(fmt::format("The flag -g1 changes the code of {}, so the "
                                "measured build is used, without source lines.",
                                record.variant));
    return without_lines;
  }
  notes.push_back(fmt::format("The code of {} is not byte for byte the code that was measured: the "
                              "tools have changed, or the build is not repeatable.",
                              record.variant));
  return with_lines;
}

// The link sources are written to `folder` from their stored text, as their files may be gone.
Flags with_link_sources_in(const fs::path& folder, Flags flags) {
  for (std::size_t index = 0; auto& source : flags.link_sources) {
    source.path = folder / std::to_string(index++) / source.path.filename();
    write_file(source.path, source.text);
  }
  return flags;
}

void load_programs(ComparedBuild& compared, const Workload& workload, const BuildRecord& record) {
  const fs::path& tree = compared.build.tree;
  for (const auto& name : record.programs) {
    if (compared.programs
            .emplace_back(tree / name, tree, std::vector{tree, tree / workload.build.copy_to})
            .code.binary()
            .stripped) {
      compared.notes.push_back(name + " is stripped, so its functions have no names or lines, and "
                                      "cannot be matched between the builds; leave -s and strip "
                                      "out of the build.");
    }
  }
  for (std::size_t index = 0; const auto& library : compared.library_set.libraries) {
    const fs::path& own_tree = library->build.tree;
    const RebuiltLibrary& measured = record.rebuilt_libraries.at(index++);
    if (library->name() == rust_library) { // it is within the programs
      continue;
    }
    const auto files = transformed(measured.files, [&](const std::string& name) {
      return build::library_folder_of(tree) / name;
    });
    for (const auto& file : files) {
      compared.programs.emplace_back(
          file, tree, std::vector{own_tree, own_tree / library->recipe.workload.build.copy_to});
    }
    if (audit::hash_of_code(files) != measured.code_sha256) {
      compared.notes.push_back(
          fmt::format("The code of {} under {} is not byte for byte the code that was measured.",
                      library->name(), record.variant));
    }
  }
}

// Takes the libraries that the measured run loaded from the cache, or builds them again.
libraries::LibrarySet libraries_as_measured(const BuildRecord& record,
                                            const build::Toolchain* toolchain,
                                            const build::Cache& cache, unsigned jobs,
                                            Progress& progress) {
  libraries::LibrarySet library_set;
  for (const auto& measured : record.rebuilt_libraries) {
    const auto library = std::make_shared<libraries::BuiltLibrary>();
    library->recipe = measured.recipe;
    const Workload& workload = library->recipe.workload;
    const source::Snapshot source = source_as_measured(workload, {}, cache);
    const TemporaryFolder link_sources;
    library->recipe.flags = with_link_sources_in(link_sources.path(), measured.recipe.flags);
    const build::BuildRequest request = library->request(source, toolchain);
    const build::Builder builder = libraries::library_builder(cache.folder(), jobs);
    if (!builder.is_cached(request)) {
      progress.say(fmt::format("building {} under {}", workload.name, record.variant));
    }
    library->build = builder.build(request);
    library->find_files();
    if (const auto& failure = library->build.failure) {
      fail("{} cannot be built again under {}: {}", workload.name, record.variant, *failure);
    }
    library_set.libraries.push_back(library);
  }
  return library_set;
}

} // namespace

const Branch* CodeAddress::branch() const {
  const Routine* own = routine();
  return own ? binary::find_sorted(own->branches, address, &Branch::address) : nullptr;
}

std::map<std::string, CodeAddresses> ComparedBuild::indirect_branches() {
  std::map<std::string, CodeAddresses> by_function;
  for (LoadedProgram& program : programs) {
    for (const Routine* routine : program.code.own_routines()) {
      for (const Branch& branch : routine->branches) {
        if (branch.is_indirect()) {
          by_function[routine->name].push_back({&program, branch.address});
        }
      }
    }
  }
  return by_function;
}

BuildPair rebuild(const Results& results, const Workload& workload, const Variant& variant,
                  const ExplainRequest& request, const build::Cache& cache, Progress& progress) {
  Study study = results.study;
  study.cache = cache.folder();
  const MeasureSettings& settings = study.settings;
  const source::Snapshot common_source = variant.is_prebuilt()
                                             ? source::Snapshot()
                                             : source_as_measured(workload, request.source, cache);
  const build::Builder builder(
      {cache.folder(), cache.build_set(), request.jobs, settings.watches_files});
  BuildPair pair{{results.study.variant(variant.baseline)}, {variant}};
  parallel_for(2, request.jobs, [&](std::size_t index) {
    ComparedBuild& compared = index == 0 ? pair.baseline : pair.variant;
    Variant own = compared.variant;
    const BuildRecord record = results.build(workload.name, own.name);
    const TemporaryFolder link_sources;
    const source::Snapshot tree =
        own.is_prebuilt() ? cache.add_prebuilt(own.prebuilt) : common_source;
    const auto toolchain =
        own.is_prebuilt() ? nullptr : build::find_installed_toolchain(own.tools.compiler_path);
    compared.library_set =
        libraries_as_measured(record, toolchain.get(), cache, request.jobs, progress);
    own.flags = with_link_sources_in(link_sources.path(), own.flags);
    compared.build = build_with_lines(
        builder,
        run::request_for(study, workload, own, tree, toolchain.get(), compared.library_set.files()),
        record, request.lines, compared.notes, progress);
    load_programs(compared, workload, record);
  });
  return pair;
}

} // namespace flagcost::explain
