#include "base/support/interrupt.hpp"
#include "base/support/shell_words.hpp"
#include "build/source/fetch.hpp"
#include "cli/commands/run_options.hpp"
#include "results/compare/warnings.hpp"
#include "study/plan/needs.hpp"
#include "study/search/subset_search.hpp"
#include "study/search/tuning.hpp"
#include "study/slurm/job_folder.hpp"

#include <fmt/chrono.h>

namespace flagcost::cli {
namespace {

fs::path new_dated_name() {
  const std::time_t now = std::time(nullptr);
  std::tm local{};
  localtime_r(&now, &local);
  const std::string stem = fmt::format("flagcost-{:%Y%m%d-%H%M%S}", local);
  fs::path name = stem + ".db";
  for (int suffix = 2; fs::exists(name) || fs::exists(slurm::JobFolder::path_for(name)); ++suffix) {
    name = fmt::format("{}-{}.db", stem, suffix);
  }
  return name;
}

// If --resume comes with no study, workload or variant, returns the command that the file was
// started with, followed by the options that are given now.
std::optional<Strings> completed_from_file(const RunArguments& arguments, const Strings& given) {
  const study::StudyRequest& request = arguments.request;
  if (!arguments.options.resume || arguments.is_slurm_job || !request.study.empty() ||
      !request.workloads.empty() || !request.variants.empty() || request.project) {
    return std::nullopt;
  }
  const auto submitted = slurm::JobFolder::read_state(arguments.options.result_file);
  Strings stored = submitted ? submitted->command_line
                             : read_results(arguments.options.result_file).study.command_line;
  std::erase(stored, "--detach");
  if (stored.empty() ||
      (given.size() >= stored.size() && std::equal(stored.begin(), stored.end(), given.begin()))) {
    return std::nullopt;
  }
  stored.insert(stored.end(), given.begin() + 1, given.end());
  return stored;
}

std::string resuming_command(const RunArguments& arguments) {
  return quote_words({"flagcost", arguments.request.only_tests ? "test" : "run", "--resume", "-o",
                      arguments.options.result_file});
}

void take_project(RunArguments& arguments) {
  const study::Project& project = arguments.project;
  if (project.run.empty() && project.package.empty() && project.test.empty()) {
    return;
  }
  if (project.folder.empty() && project.package.empty() && arguments.request.prebuilt.empty()) {
    fail("--run needs --src and --build, or --deb, or --prebuilt");
  }
  arguments.request.project = project;
  arguments.request.run_tests = arguments.request.run_tests || !project.test.empty();
}

void check_options(const RunArguments& arguments) {
  arguments.presentation.check();
  if (arguments.presentation.format == "junit" && !arguments.request.only_tests) {
    fail("--format junit is for `flagcost test`");
  }
  if (const std::string& format = arguments.presentation.format;
      format == "sh" || format == "patch") {
    fail("--format {} is for `flagcost report`, on the result file of `flagcost tune`", format);
  }
  const study::StudyRequest& request = arguments.request;
  if (arguments.tunes &&
      (request.variants.empty() || request.variants.size() > 2 ||
       (request.workloads.empty() && !request.project && request.study.empty()))) {
    fail("tune takes one workload and one variant, as in: flagcost tune -w leveldb -v retpoline");
  }
  const MeasureSettings& settings = arguments.options.settings;
  if (settings.runs > 0 && settings.runs < settings.layouts) {
    fail("--runs {} would leave some of the {} layouts unmeasured; raise it", settings.runs,
         settings.layouts);
  }
  if (!arguments.request.rebuild.empty() && !arguments.request.prebuilt.empty()) {
    fail("--rebuild needs flags to build with, and --prebuilt has none; leave one out");
  }
  if (!arguments.request.rebuild.empty() && !settings.watches_files) {
    fail("--rebuild must see which libraries the runs load; leave out --no-watch");
  }
  if (arguments.on_slurm && arguments.shard && !arguments.is_slurm_job) {
    fail("--slurm splits the study itself; leave out --shard");
  }
  if (!arguments.request.ablate.empty() && arguments.presentation.budget.time &&
      (arguments.on_slurm || arguments.shard)) {
    fail("--ablate with --budget needs all workloads in one place; leave out --slurm and --shard");
  }
}

int run_here(const RunArguments& arguments, const study::Plan& plan, Progress& progress) {
  const study::RunOptions& options = arguments.options;
  if (const auto warning = compare::label_warning(options.label, host_facts())) {
    progress.warn(*warning);
  }
  if (const auto estimate = study::estimate_time(plan, options.settings, options.jobs);
      estimate && !arguments.tunes && !plan.study.only_tests) {
    progress.say(*estimate);
  }
  Results results = arguments.tunes ? study::tune(plan, arguments.tuning, options, progress)
                                    : study::run_study(plan, options, progress);
  if (const auto& budget = arguments.presentation.budget;
      budget.time && !arguments.request.ablate.empty()) {
    study::search_subset(results, arguments.request, options, budget, progress);
  }
  progress.say(fmt::format("results are in {0}; `flagcost report {0}` prints them again",
                           quote_word(options.result_file.string())));
  return arguments.presentation.present(
      compare::make_table(results, "", options.result_file, options.settings.core));
}

int run_with_slurm(const RunArguments& arguments, const study::Plan& plan, Progress& progress) {
  const Strings files = slurm::run_on_slurm(plan, arguments.options, arguments.slurm, progress);
  if (files.empty()) {
    progress.say("the jobs go on. Collect their results with: " + resuming_command(arguments));
    return exit_done;
  }
  progress.say(fmt::format("results are in {0}; `flagcost report {0}` prints them again",
                           quote_words(files)));
  return arguments.presentation.present(
      compare::load_table(files, "", arguments.options.settings.core));
}

} // namespace

int run_and_present(RunArguments& arguments, const Strings& given) {
  study::RunOptions& options = arguments.options;
  take_project(arguments);
  if (const auto completed = completed_from_file(arguments, given)) {
    Progress().say("resuming: flagcost " + quote_words(*completed));
    return dispatch(*completed);
  }
  check_options(arguments);
  options.command_line = given;
  options.title = arguments.presentation.title;
  arguments.tuning.budget = arguments.presentation.budget;
  options.settings.core = arguments.presentation.core.value_or(CoreState::quiet);
  options.settings.rows = arguments.presentation.selection.rows;
  // A search among flags compares rows with each other, so it needs them precise. So does a
  // budget on their mean, or on memory.
  if (const compare::Budget& budget = arguments.presentation.budget;
      !options.has_precision && !arguments.tunes && arguments.request.ablate.empty() &&
      budget.on == BudgetOn::rows && !budget.memory) {
    options.settings.budget = budget.time;
  }
  if (options.result_file.empty()) {
    options.result_file = new_dated_name();
  }
  if (!options.resume) {
    require_free_name(options.result_file, "choose another name, or add --resume");
  }

  catch_interrupts();
  Progress progress;
  study::Plan plan = study::make_plan(arguments.request, options.jobs);
  if (arguments.library_job) {
    slurm::run_as_library_job(plan, *arguments.library_job, options, progress);
    return exit_done;
  }
  if (arguments.shard) {
    plan = study::shard_of(plan, arguments.shard->number, arguments.shard->count);
  }
  if (arguments.is_slurm_job) {
    slurm::run_as_job(plan, options, progress);
    return exit_done;
  }
  if (arguments.installs_packages) {
    source::install_packages(study::packages_of(plan));
  }
  const auto tell_how_to_resume = [&](std::string_view cause) {
    if (fs::exists(options.result_file) || slurm::JobFolder::read_state(options.result_file)) {
      progress.say(fmt::format("{}; what has finished is stored. Continue with: {}", cause,
                               resuming_command(arguments)));
    }
  };
  try {
    return arguments.on_slurm ? run_with_slurm(arguments, plan, progress)
                              : run_here(arguments, plan, progress);
  } catch (const Interrupted&) {
    tell_how_to_resume("interrupted");
    throw;
  } catch (const DiskFull&) {
    tell_how_to_resume("out of space");
    throw;
  } catch (const Error&) {
    if (arguments.on_slurm && !options.resume) {
      tell_how_to_resume("stopped");
    }
    throw;
  }
}

CommandHandler define_run(CLI::App& command) {
  const auto arguments = std::make_shared<RunArguments>();
  command.description(
      "Rebuild workloads under flag sets, audit and measure them, and print the table");
  command.footer(
      "Examples:\n  flagcost run lvi\n"
      "  flagcost run -w leveldb -v baseline -v retpoline+stack-strong\n"
      "  flagcost run --src . --build make --run './app input' -v baseline -v retpoline\n"
      "  flagcost run --deb lz4 --run 'lz4 -9 -c FILE' -v baseline -v retpoline\n"
      "  flagcost run distro --deb bzip2 --run 'bzip2 -c FILE'\n"
      "  flagcost run distro --ablate openssf --budget 3%\n"
      "  flagcost run lvi-full --slurm --constraint zen4 --constraint icelake -o lvi.db\n"
      "  flagcost run --prebuilt old=v1 --prebuilt new=v2 --run 'bin/app --bench'");
  add_study_options(command, *arguments);
  add_machine_options(command, *arguments);
  return [arguments](const Strings& given) { return run_and_present(*arguments, given); };
}

} // namespace flagcost::cli
