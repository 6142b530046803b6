#include "study/slurm/on_slurm.hpp"

#include "base/support/installation.hpp"
#include "base/support/interrupt.hpp"
#include "base/support/safekeeping.hpp"
#include "base/support/shell_words.hpp"
#include "results/store/documents.hpp"
#include "study/slurm/collect.hpp"
#include "study/slurm/dispatcher.hpp"

#include <csignal>
#include <random>

namespace flagcost::slurm {
namespace {

// Later options replace earlier ones, so the job is the user's own command with a few added.
fs::path write_script(const JobFolder& folder, const study::RunOptions& options,
                      const Study& study) {
  fs::path script = folder.path() / "job.sh";
  write_file(script,
             fmt::format(R"(#!/bin/sh
# Arguments: the type of node, then a shard for each task of the array.
type=$1
shift $((SLURM_ARRAY_TASK_ID + 1))
cd {} || exit
exec {} {} --slurm-job --shard "$1/{}" --seed {} --cache {} -o {}"/$type-$1.db"
)",
                         quote_word(folder.state.start_folder.string()),
                         quote_word(own_program().string()), quote_words(options.command_line),
                         study.workloads.size(), study.settings.seed, quote_word(study.cache),
                         quote_word(folder.path().string())));
  return script;
}

// Submits a job for each variant that builds its libraries, ahead of the jobs that measure. Nothing
// waits for these: a job that needs a library takes it from the cache, waits while another builds
// it, or builds it itself.
void submit_library_jobs(Queue& queue, const JobFolder& folder, const study::RunOptions& options,
                         const study::Fetched& fetched, const Strings& sbatch_options,
                         Progress& progress) {
  // The variants that rebuild libraries come first.
  const std::size_t variants =
      filtered(fetched.study.variants, [](auto& one) { return !one.rebuild.empty(); }).size();
  if (variants == 0) {
    return;
  }
  Strings words = options.command_line;
  for (const auto& name : fetched.found_libraries) {
    append(words, {"--rebuild", name});
  }
  const fs::path script = folder.path() / "libraries.sh";
  write_file(script, fmt::format(R"(#!/bin/sh
cd {} || exit
exec {} {} --library-job "$SLURM_ARRAY_TASK_ID" --cache {} -o {}
)",
                                 quote_word(folder.state.start_folder.string()),
                                 quote_word(own_program().string()), quote_words(words),
                                 quote_word(fetched.study.cache),
                                 quote_word((folder.path() / "unused.db").string())));
  for (const auto& constraint : folder.state.constraints) {
    Array array{.name = folder.state.name,
                .comment = "libraries",
                .tasks = std::min(variants, queue.largest_array()),
                .log_folder = folder.path(),
                .options = sbatch_options,
                .script = {script.string()}};
    if (!constraint.empty()) {
      array.options.push_back("--constraint=" + constraint);
    }
    progress.say(fmt::format("submitted {} for the libraries as the array {}",
                             counted(array.tasks, "job"), queue.submit(array)));
  }
}

// A job builds in a cache of its own, and shares only the sources, the rebuilt libraries and the
// files that must be kept. The lock that is returned keeps those from being pruned.
std::optional<FileLock> use_local_cache(const study::Plan& plan, study::RunOptions& options,
                                        const fs::path& local) {
  fs::create_directories(local);
  for (const fs::path& shared : {options.cache / "sources", kept_folder(options.cache)}) {
    fs::create_directories(shared);
    fs::create_directory_symlink(shared, local / shared.filename());
  }
  options.library_cache = std::exchange(options.cache, local);
  if (!plan.libraries) {
    return std::nullopt;
  }
  return FileLock::acquire(build::users_lock(options.library_cache), FileLock::Mode::shared);
}

void require_same_study(const JobFolder& folder, Study& study, const Strings& constraints) {
  const Study stored = read_study(folder.state.study, folder.state.format);
  study.machine = stored.machine; // the study may be resumed from another login node
  study.settings.seed = stored.settings.seed;
  Strings differences = study_differences(stored, study);
  if (constraints != folder.state.constraints) {
    differences.emplace_back("the constraints changed");
  }
  if (!differences.empty()) {
    fail("cannot resume {}, because new jobs would not be comparable with its own: {}. Undo that, "
         "or start a new file",
         folder.path().string(), join(differences, "; "));
  }
}

// Whether a local --resume would try one of the file's cells again.
bool has_cell_to_retry(const fs::path& file) {
  constexpr std::array settled{Status::ok, Status::test_failed, Status::run_failed,
                               Status::wrong_output};
  const Results results = read_results(file);
  return std::ranges::any_of(results.builds, [&](const auto& entry) {
    const BuildRecord& record = entry.second;
    return results.study.only_tests
               ? !record.tests.is_done
               : std::ranges::count(settled, record.status) == 0 || record.failed_on_resume;
  });
}

// Other limits may call for more runs of any workload. Failed cells are tried again only once the
// user has seen them, so that the --resume after --detach only collects.
void reopen_finished_jobs(JobFolder& folder, const Study& study, const Strings& command_line) {
  const auto limits_of = [](const MeasureSettings& settings) {
    return std::tuple(settings.precision, settings.max_seconds, settings.runs, settings.core);
  };
  JobFolder::State& state = folder.state;
  const bool has_other_limits =
      limits_of(read_study(state.study, state.format).settings) != limits_of(study.settings);
  for (std::size_t type = 0; type < state.constraints.size(); ++type) {
    for (Job job{type, 1}; job.shard <= study.workloads.size(); ++job.shard) {
      if (const fs::path file = folder.result_of(job);
          fs::exists(file) &&
          (has_other_limits || (state.is_collected && has_cell_to_retry(file)))) {
        folder.reopen(job);
      }
    }
  }
  if (has_other_limits) { // a later --resume goes on with these
    state.study = to_document(study);
    state.format = result_format;
    state.command_line = without(command_line, {"--resume"});
  }
  state.is_collected = false;
  folder.save();
}

Strings sbatch_options_of(const SlurmOptions& slurm) {
  Strings options;
  for (const auto& [name, value] :
       {std::pair{"--partition=", slurm.partition}, {"--time=", slurm.time_limit}}) {
    if (!value.empty()) {
      options.push_back(name + value);
    }
  }
  for (const auto& text : slurm.sbatch_options) {
    append(options, split_words(text));
  }
  require_own_cluster(options);
  return options;
}

fs::path file_for(const fs::path& result_file, const Strings& constraints, std::size_t type) {
  if (constraints.size() == 1) {
    return result_file;
  }
  std::string name = constraints[type];
  std::ranges::replace_if(name, [](unsigned char c) { return std::isalnum(c) == 0; }, '_');
  fs::path file = result_file;
  return file.replace_filename(fmt::format("{}-{}-{}{}", result_file.stem().string(), type + 1,
                                           name, result_file.extension().string()));
}

void leave_or_cancel(Queue& queue, const JobFolder& folder, const fs::path& claim,
                     Progress& progress) {
  if (take_interrupt() == SIGHUP) {
    progress.say("the terminal is gone; the jobs go on");
    return;
  }
  try {
    queue.cancel(folder.state.name);
    fs::remove(claim);
    progress.say("cancelled this study's jobs");
  } catch (const Error& error) {
    progress.warn(fmt::format("{}; cancel the jobs with: scancel --name={}", error.what(),
                              folder.state.name));
  }
}

} // namespace

Strings run_on_slurm(const study::Plan& plan, const study::RunOptions& options,
                     const SlurmOptions& slurm, Progress& progress) {
  const Strings constraints = slurm.constraints.empty() ? Strings{""} : slurm.constraints;
  const Strings sbatch_options = sbatch_options_of(slurm);
  Slurm queue;
  Strings files;
  for (std::size_t type = 0; type < constraints.size(); ++type) {
    files.push_back(file_for(options.result_file, constraints, type).string());
    if (std::ranges::count(constraints, constraints[type]) > 1) {
      fail("--constraint: '{}' is named twice; leave one out", constraints[type]);
    }
  }
  if (JobFolder::read_state(options.result_file).has_value() != options.resume) {
    fail("{} {}", JobFolder::path_for(options.result_file).string(),
         options.resume ? "holds no study to resume; leave out --resume"
                        : "holds a study already; choose another name, or add --resume");
  }
  if (!options.resume) {
    for (const auto& file : files) {
      require_free_name(file, "choose another name");
    }
    if (const fs::path jobs = JobFolder::path_for(options.result_file);
        fs::exists(fs::symlink_status(jobs)) && !is_own_folder(jobs)) {
      fail("{} exists, and the jobs would write into it; choose another name", jobs.string());
    }
    queue.largest_array(); // fails before any download if Slurm is not there
  }
  study::Fetched fetched = study::fetch_sources(plan, options, progress);
  Study& study = fetched.study;
  JobFolder folder(options.result_file,
                   {.name = fmt::format("flagcost-{:08x}", std::random_device()()),
                    .command_line = options.command_line,
                    .start_folder = fs::current_path(),
                    .constraints = constraints,
                    .study = to_document(study),
                    .format = result_format});
  require_same_study(folder, study, constraints);
  if (options.resume) {
    reopen_finished_jobs(folder, study, options.command_line);
  }
  const fs::path claim = build::claim_on_sources(study.cache, folder.state.name);
  write_file(claim, folder.path().string());
  Dispatcher dispatcher(queue, folder, study, write_script(folder, options, study), sbatch_options,
                        progress);
  try {
    if (!options.resume) {
      submit_library_jobs(queue, folder, options, fetched, sbatch_options, progress);
    }
    if (dispatcher.poll() && slurm.detach) {
      return {};
    }
    dispatcher.watch();
  } catch (const Interrupted&) {
    leave_or_cancel(queue, folder, claim, progress);
    throw;
  }
  const Shard shard =
      study::shard_of(plan, 1, static_cast<unsigned>(study.workloads.size())).study.shard;
  for (std::size_t type = 0; type < constraints.size(); ++type) {
    Results results = collect_results(folder, dispatcher.given_up(), type, study, shard);
    if (constraints.size() > 1) {
      results.study.label =
          fmt::format("{}: {}", constraints[type], study.label.empty() ? study.name : study.label);
    }
    store_collected(files[type], results, folder);
  }
  folder.state.is_collected = true;
  folder.save();
  fs::remove(claim);
  return files;
}

void run_as_job(const study::Plan& shard, study::RunOptions options, Progress& progress) {
  const TemporaryFolder local;
  const fs::path destination = std::exchange(options.result_file, local / "result.db");
  const auto in_use = use_local_cache(shard, options, local / "cache");
  const fs::path earlier = JobFolder::earlier_result(destination);
  options.resume = fs::exists(earlier);
  if (options.resume) {
    fs::copy_file(earlier, options.result_file);
  }
  study::run_study(shard, options, progress);
  write_file(destination, read_file(options.result_file));
}

void run_as_library_job(const study::Plan& plan, std::size_t variant, study::RunOptions options,
                        Progress& progress) {
  const TemporaryFolder local;
  const auto in_use = use_local_cache(plan, options, local / "cache");
  study::build_libraries_of(plan, variant, options, progress);
}

} // namespace flagcost::slurm
