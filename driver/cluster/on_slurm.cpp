#include "cluster/on_slurm.hpp"

#include "cluster/dispatcher.hpp"
#include "store/documents.hpp"
#include "study/merge.hpp"
#include "support/installation.hpp"
#include "support/interrupt.hpp"
#include "support/shell_words.hpp"

#include <csignal>
#include <random>

namespace flagcost::cluster {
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

void require_same_study(const JobFolder& folder, Study study, const Strings& constraints) {
  const Study stored = read_study(folder.state.study, folder.state.format);
  study.machine = stored.machine; // the study may be resumed from another login node
  study.settings.seed = stored.settings.seed;
  Strings differences = study_differences(stored, study);
  if (constraints != folder.state.constraints) {
    differences.emplace_back("the constraints changed");
  }
  if (stored.settings.precision != study.settings.precision) {
    differences.emplace_back("the precision changed");
  }
  if (!differences.empty()) {
    fail("cannot resume {}, because new jobs would not be comparable with its own: {}. Undo that, "
         "or start a new file",
         folder.path().string(), join(differences, "; "));
  }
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

Results merged_results(const JobFolder& folder, const Dispatcher& dispatcher, std::size_t type,
                       const Study& study, Shard shard) {
  std::vector<study::MergeInput> parts;
  std::map<unsigned, std::string> lacking;
  for (unsigned number = 1; number <= study.workloads.size(); ++number) {
    const Job job{type, number};
    if (dispatcher.given_up().contains(job)) {
      lacking[number] = dispatcher.given_up().at(job);
      continue;
    }
    const std::string file = folder.result_of(job).string();
    const Study& own =
        parts.emplace_back(study::MergeInput{file, read_results(file)}).results.study;
    const std::string& planned = study.workloads[number - 1].provenance.source_sha256;
    if (own.shard.plan_sha256 != shard.plan_sha256 || own.workloads.size() != 1 ||
        (!planned.empty() && !own.workloads.front().provenance.source_sha256.empty() &&
         own.workloads.front().provenance.source_sha256 != planned)) {
      fail("{} ran on a recipe or source that changed while it waited; undo the change, delete "
           "that file, and use --resume",
           file);
    }
  }
  // Jobs without results borrow the machine of one that has some. The login node's would be wrong.
  Study frame = parts.empty() ? study : parts.front().results.study;
  frame.machine = parts.empty() ? Facts() : frame.machine;
  for (const auto& [number, reason] : lacking) {
    shard.number = number;
    frame.shard = shard;
    frame.workloads = {study.workloads[number - 1]};
    parts.push_back({"", study::without_results(frame, reason)});
  }
  Results results = study::merge(std::move(parts));
  results.study.command_line = folder.state.command_line;
  results.study.cache = study.cache;
  return results;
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

void leave_or_cancel(Queue& queue, const JobFolder& folder, Progress& progress) {
  if (take_interrupt() == SIGHUP) {
    progress.say("the terminal is gone; the jobs go on");
    return;
  }
  try {
    queue.cancel(folder.state.name);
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
      if (fs::exists(file)) {
        fail("{} exists, and results are never overwritten; choose another name", file);
      }
    }
    queue.largest_array(); // fails before any download if Slurm is not there
  }
  const Study study = study::fetch_sources(plan, options, progress);
  JobFolder folder(options.result_file,
                   {.name = fmt::format("flagcost-{:08x}", std::random_device()()),
                    .command_line = options.command_line,
                    .start_folder = fs::current_path(),
                    .constraints = constraints,
                    .study = to_document(study),
                    .format = result_format});
  require_same_study(folder, study, constraints);
  Dispatcher dispatcher(queue, folder, study, write_script(folder, options, study), sbatch_options,
                        progress);
  try {
    if (dispatcher.poll() && slurm.detach) {
      return {};
    }
    dispatcher.watch();
  } catch (const Interrupted&) {
    leave_or_cancel(queue, folder, progress);
    throw;
  }
  const Shard shard =
      study::shard_of(plan, 1, static_cast<unsigned>(study.workloads.size())).study.shard;
  for (std::size_t type = 0; type < constraints.size(); ++type) {
    Results results = merged_results(folder, dispatcher, type, study, shard);
    if (constraints.size() > 1) {
      results.study.label =
          fmt::format("{}: {}", constraints[type], study.label.empty() ? study.name : study.label);
    }
    write_results(files[type], results);
  }
  return files;
}

void run_as_job(const study::Plan& shard, study::RunOptions options, Progress& progress) {
  const TemporaryFolder local;
  const fs::path destination = std::exchange(options.result_file, local / "result.db");
  fs::create_directories(local / "cache");
  fs::create_directories(options.cache / "sources");
  fs::create_directory_symlink(options.cache / "sources", local / "cache/sources");
  options.cache = local / "cache";
  options.resume = false;
  study::run_study(shard, options, progress);
  write_file(destination, read_file(options.result_file));
}

} // namespace flagcost::cluster
