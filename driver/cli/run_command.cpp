#include "cli/commands.hpp"
#include "report/doubts.hpp"
#include "report/from_results.hpp"
#include "store/result_file.hpp"
#include "study/run_study.hpp"
#include "support/interrupt.hpp"
#include "support/quantity.hpp"
#include "support/shell_words.hpp"

#include <fmt/chrono.h>

#include <random>

namespace flagcost::cli {
namespace {

struct RunArguments {
  study::Request request;
  study::Project project;
  study::RunOptions options;
  Presentation presentation;
};

double parse_precision(const std::string& text) {
  const double precision = parse_percentage(text);
  if (precision <= 0 || precision >= 1) {
    fail("'{}' is not between 0% and 100%", text);
  }
  return precision;
}

Method parse_method(const std::string& text) {
  Method method{};
  from_name(text, method);
  return method;
}

void add_selection_options(CLI::App& command, RunArguments& arguments) {
  study::Request& request = arguments.request;
  command.option_defaults()->group("What to compare");
  command.add_option("STUDY", request.study, "A built-in study or a TOML file (default: default)")
      ->multi_option_policy(CLI::MultiOptionPolicy::Throw);
  add_repeated(command, "-w,--workload", request.workloads, "WORKLOAD",
               "A name or TOML file; replaces the study's workloads");
  add_repeated(
      command, "-v,--variant", request.variants, "VARIANT",
      "A name, TOML file, NAME=FLAGS, sum a+b, or NAME@COMPILER; the first is the baseline");
  command
      .add_option("--cc", request.compiler, "The C compiler; the C++ one follows (default: gcc)")
      ->type_name("COMPILER");
  add_repeated(command, "--recipes", request.recipe_files, "FILE",
               "Makes a file's names available");
  add_repeated(command, "--source", request.sources, "WORKLOAD=PATH",
               "Takes a workload's source from a folder, archive or .dsc file");
  add_repeated(command, "--with", request.extra_metrics, "METRIC",
               "Adds a row that a workload gives on request")
      ->delimiter(',');
  command.add_flag("--test", request.run_tests,
                   "Runs each build's test suite before it is measured");
  command.add_flag("--no-check{false}", request.check_output,
                   "Lets the output differ between runs");
}

void add_project_options(CLI::App& command, RunArguments& arguments) {
  study::Project& project = arguments.project;
  command.option_defaults()->group("Without a recipe");
  // An unset shell variable must not turn the user's project into the default study.
  const auto add = [&](const std::string& name, auto& value, const std::string& type,
                       const std::string& help) {
    return command.add_option(name, value, help)
        ->type_name(type)
        ->check([](const std::string& text) { return text.empty() ? "the value is empty" : ""; });
  };
  auto* folder = add("--src", project.folder, "DIR", "Your own project's folder");
  auto* build = add("--build", project.build, "CMD", "Builds it, in a copy")->needs(folder);
  add("--test-command", project.test, "CMD", "Tests each build of it")->needs(folder);
  auto* package = add("--deb", project.package, "PACKAGE",
                      "A Debian package, .dsc file or unpacked source, built by its own rules");
  auto* ready = add_repeated(command, "--prebuilt", arguments.request.ready_builds, "NAME=DIR",
                             "A build made elsewhere; the first is the baseline");
  auto* run = add("--run", project.run, "CMD", "The command to measure");
  add_repeated(command, "--metric", project.metrics, "METRIC",
               "NAME:UNIT:lower|higher:PATTERN, a number in its output; or time (default)")
      ->needs(run);
  command.add_option("--cpus", project.cpus, "The cores that it gets; 0 is all (default: 1)")
      ->type_name("N")
      ->check(CLI::Range(0, 4096).description(""))
      ->needs(run);
  folder->needs(build, run);
  package->needs(run)->excludes(folder);
  ready->excludes(folder, package)
      ->excludes("--variant", "--source", "--layouts", "--cc", "--test");
}

void add_measuring_options(CLI::App& command, study::RunOptions& options) {
  MeasureSettings& settings = options.settings;
  command.option_defaults()->group("How to measure");
  add_parsed(command, "--precision", settings.precision, parse_precision, "PERCENT",
             "Stop when every interval is this tight (default: 1%)");
  add_parsed(command, "--max-time", settings.max_seconds, parse_duration, "TIME",
             "Or after this much measuring per workload (default: 30s)");
  command.add_option("--runs", settings.runs, "Exactly this many rounds instead")
      ->check(CLI::Range(1, 1'000'000).description(""))
      ->type_name("N");
  add_parsed(command, "--timeout", settings.timeout_seconds, parse_duration, "TIME",
             "The limit for one run (default: 60s)");
  add_parsed(command, "--method", settings.method, parse_method, "METHOD",
             "auto (default), alternate or lockstep");
  command.add_option("--layouts", settings.layouts, "Relink this many times with other padding")
      ->check(CLI::Range(1, 100).description(""))
      ->type_name("N");
  command.add_option("--seed", settings.seed, "Fixes the order of runs (default: random)")
      ->type_name("N");
  command.add_option("--cpu", options.cpu, "The core to measure on (default: the last)")
      ->type_name("N");
}

void add_file_options(CLI::App& command, RunArguments& arguments) {
  study::RunOptions& options = arguments.options;
  command.option_defaults()->group("Results and cache");
  auto* output = command
                     .add_option("-o,--output", options.result_file,
                                 "The result file (default: a new dated name)")
                     ->type_name("FILE");
  command.add_flag("--resume", options.resume, "Continues the file given with -o")->needs(output);
  command.add_option("--label", options.label, "Names this machine state, such as mitigations=off");
  arguments.presentation.add_options(command);
  command.add_option("--cache", options.cache, "Sources and builds (default: ~/.cache/flagcost)")
      ->type_name("DIR");
  add_jobs_option(command, options.jobs);
}

fs::path new_dated_name() {
  const std::string stem =
      fmt::format("flagcost-{:%Y%m%d-%H%M%S}", fmt::localtime(std::time(nullptr)));
  fs::path name = stem + ".db";
  for (int suffix = 2; fs::exists(name); ++suffix) {
    name = fmt::format("{}-{}.db", stem, suffix);
  }
  return name;
}

// `--resume` with no study, workload or variant takes them, and all options, from the file.
std::optional<Strings> completed_from_file(const RunArguments& arguments, const Strings& given) {
  const study::Request& request = arguments.request;
  if (!arguments.options.resume || !request.study.empty() || !request.workloads.empty() ||
      !request.variants.empty() || request.project) {
    return std::nullopt;
  }
  Strings stored = read_results(arguments.options.result_file).study.command_line;
  if (stored.empty() ||
      (given.size() >= stored.size() && std::equal(stored.begin(), stored.end(), given.begin()))) {
    return std::nullopt;
  }
  stored.insert(stored.end(), given.begin() + 1, given.end());
  return stored;
}

int run_and_present(RunArguments& arguments, const Strings& given) {
  study::RunOptions& options = arguments.options;
  if (const study::Project& project = arguments.project; !project.run.empty()) {
    if (project.folder.empty() && project.package.empty() &&
        arguments.request.ready_builds.empty()) {
      fail("--run needs --src and --build, or --deb, or --prebuilt");
    }
    arguments.request.project = project;
    arguments.request.run_tests = arguments.request.run_tests || !project.test.empty();
  }
  if (const auto completed = completed_from_file(arguments, given)) {
    Progress().say("resuming: flagcost " + quote_words(*completed));
    return dispatch(*completed);
  }
  if (options.settings.runs > 0 && options.settings.runs < options.settings.layouts) {
    fail("--runs {} would leave some of the {} layouts unmeasured; raise it", options.settings.runs,
         options.settings.layouts);
  }
  options.command_line = given;
  if (options.result_file.empty()) {
    options.result_file = new_dated_name();
  }
  const std::string file = quote_word(options.result_file.string());
  if (!options.resume && fs::exists(options.result_file)) {
    fail("{} exists, and results are never overwritten; choose another name, or add --resume",
         file);
  }

  catch_interrupts();
  Progress progress;
  const auto tell_how_to_resume = [&](std::string_view cause) {
    if (fs::exists(options.result_file)) {
      progress.say(fmt::format(
          "{}; every finished run is stored. Continue with: flagcost run --resume -o {}", cause,
          file));
    }
  };
  try {
    const Results results =
        study::run_study(study::make_plan(arguments.request, options.jobs), options, progress);
    progress.say(fmt::format("results are in {0}; `flagcost report {0}` prints them again", file));
    return arguments.presentation.present(report::make_table(results));
  } catch (const Interrupted&) {
    tell_how_to_resume("interrupted");
    throw;
  } catch (const DiskFull&) {
    tell_how_to_resume("out of space");
    throw;
  }
}

} // namespace

Action define_run(CLI::App& command) {
  const auto arguments = std::make_shared<RunArguments>();
  arguments->options.settings.seed = std::random_device()();
  command.description(
      "Rebuild workloads under flag sets, audit and measure them, and print the table");
  command.footer(
      "Examples:\n  flagcost run lvi\n"
      "  flagcost run -w leveldb -v baseline -v retpoline+stack-strong\n"
      "  flagcost run --src . --build make --run './app input' -v baseline -v retpoline\n"
      "  flagcost run --deb lz4 --run 'lz4 -9 -c FILE' -v baseline -v retpoline\n"
      "  flagcost run --prebuilt old=v1 --prebuilt new=v2 --run 'bin/app --bench'");
  add_selection_options(command, *arguments);
  add_measuring_options(command, arguments->options);
  add_project_options(command, *arguments);
  add_file_options(command, *arguments);
  return [arguments](const Strings& given) { return run_and_present(*arguments, given); };
}

} // namespace flagcost::cli
