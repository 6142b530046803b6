#include "cli/commands/run_options.hpp"

#include "base/support/pattern.hpp"
#include "base/support/quantity.hpp"

#include <random>

namespace flagcost::cli {
namespace {

double parse_precision(const std::string& text) {
  const double precision = parse_percentage(text);
  if (precision <= 0 || precision >= 1) {
    fail("'{}' is not between 0% and 100%", text);
  }
  return precision;
}

void add_selection_options(CLI::App& command, RunArguments& arguments) {
  study::StudyRequest& request = arguments.request;
  command.option_defaults()->group("What to compare");
  command.add_option("STUDY", request.study, "A built-in study or a TOML file (default: default)")
      ->multi_option_policy(CLI::MultiOptionPolicy::Throw);
  add_repeated(command, "-w,--workload", request.workloads, "WORKLOAD",
               "A name or TOML file; replaces the study's workloads");
  add_repeated(command, "-v,--variant", request.variants, "VARIANT",
               "A name, TOML file, NAME=FLAGS, NAME=VARIABLE=VALUE, sum a+b, SET~PART or "
               "NAME@COMPILER; the first is the baseline");
  add_value(command, "--ablate", request.ablate, "VARIANT",
            "Measures each part of this set alone, and the set without it");
  const auto refuse_second = [compilers = std::make_shared<Strings>()](const std::string& name) {
    append_new(*compilers, {name});
    return compilers->size() > 1 ? "a study has one; for another, write a variant as NAME@" + name
                                 : "";
  };
  add_value(command, "--cc", request.compiler, "COMPILER",
            "The C compiler; the C++ one follows (default: gcc)")
      ->check(refuse_second);
  auto* rebuild = add_repeated(command, "--rebuild", request.rebuild, "LIST",
                               "Libraries that get the flags too: libc, libstdc++, Rust's std, a "
                               "Debian source package, or all")
                      ->delimiter(',');
  command
      .add_flag("--also-alone", request.also_alone, "Adds columns with only the program rebuilt")
      ->needs(rebuild)
      ->excludes("--ablate");
  add_repeated(command, "--recipes", request.recipe_files, "FILE",
               "Makes a file's names available");
  add_repeated(command, "--source", request.sources, "WORKLOAD=PATH",
               "Takes a workload's source from a folder, archive or .dsc file");
  add_repeated(command, "--with", request.extra_metrics, "METRIC",
               "Adds a row that a workload gives on request")
      ->delimiter(',');
  command.add_flag("--install", arguments.installs_packages,
                   "First installs the Debian packages that the workloads lack, through sudo");
  command.add_flag("--test", request.run_tests,
                   "Runs each build's test suite before it is measured");
  command.add_flag("--no-check{false}", request.check_output,
                   "Lets the output differ between runs");
}

void add_project_options(CLI::App& command, RunArguments& arguments) {
  study::Project& project = arguments.project;
  command.option_defaults()->group("Without a recipe");
  // An unset shell variable must not turn the user's project into the default study.
  const auto refuse_empty = [](const std::string& text) {
    return text.empty() ? "the value is empty" : "";
  };
  const auto add = [&](const std::string& name, auto& value, const std::string& type,
                       const std::string& help) {
    return add_value(command, name, value, type, help)->check(refuse_empty);
  };
  auto* folder = add("--src", project.folder, "DIR", "Your own project's folder");
  auto* build = add("--build", project.build, "CMD", "Builds it, in a copy")->needs(folder);
  add("--test-command", project.test, "CMD", "Tests each build of it")->needs(folder);
  auto* package = add("--deb", project.package, "PACKAGE",
                      "A Debian package, .dsc file or unpacked source, built by its own rules");
  auto* ready = add_repeated(command, "--prebuilt", arguments.request.prebuilt, "NAME=DIR",
                             "A build made elsewhere; the first is the baseline");
  auto* run = add("--run", project.run, "CMD", "The command to measure");
  add("--setup", project.setup, "CMD", "Runs before each run, untimed")->needs(run);
  add_repeated(command, "--metric", project.metrics, "METRIC",
               "NAME:UNIT:lower|higher:PATTERN, a number in its output; or time (default)")
      ->needs(run);
  add_parsed(command, "--suite", project.suite, from_name<HarnessId>, "HARNESS",
             fmt::format("Whose benchmarks are the rows: {} (default: auto)",
                         join(all_names<HarnessId>(), ", ")))
      ->needs(run);
  add_parsed(command, "--check", project.check, checked_pattern, "PATTERN",
             "Compares only what this matches in its output")
      ->check(refuse_empty)
      ->needs(run)
      ->excludes("--no-check");
  add_count(command, "--cpus", project.cpus, 0, 4096,
            "The cores that it gets; 0 is all (default: 1)")
      ->needs(run);
  folder->needs(build, run);
  package->excludes(folder);
  ready->excludes(folder, package)
      ->excludes("--variant", "--source", "--layouts", "--cc", "--test", "--ablate");
}

void add_measuring_options(CLI::App& command, study::RunOptions& options) {
  MeasureSettings& settings = options.settings;
  command.option_defaults()->group("How to measure");
  add_parsed(command, "--precision", settings.precision, parse_precision, "PERCENT",
             "Stop when every interval is this tight (default: 1%)")
      ->each([&options](const std::string&) { options.has_precision = true; });
  add_parsed(command, "--max-time", settings.max_seconds, parse_duration, "TIME",
             "Stop anyway after this much measuring per workload (default: 30s, or that for each "
             "variant with a small effect)")
      ->each([&options](const std::string&) { options.has_max_time = true; });
  add_count(command, "--runs", settings.runs, 1, 1'000'000, "Exactly this many rounds instead");
  add_parsed(command, "--timeout", settings.timeout_seconds, parse_duration, "TIME",
             "The limit for one run (default: 50 times the baseline's time, and at least 60s)")
      ->each([&settings](const std::string&) { settings.timeout_follows_baseline = false; });
  add_parsed(command, "--method", settings.method, from_name<MethodId>, "METHOD",
             fmt::format("One of {} (default: auto)", join(all_names<MethodId>(), ", ")));
  add_count(command, "--layouts", settings.layouts, 1, most_layouts,
            "Places to try the code in; 1 is the binary as built (default: as many as needed)");
  settings.seed = std::random_device()();
  add_value(command, "--seed", settings.seed, "N", "Fixes the order of runs (default: random)");
  add_value(command, "--cpu", options.cpu, "N", "The core to measure on (default: the last)");
  command.add_flag("--no-watch{false}", settings.watches_files,
                   "Does not trace which files builds and runs use, and reuses no build");
}

void add_file_options(CLI::App& command, RunArguments& arguments) {
  study::RunOptions& options = arguments.options;
  command.option_defaults()->group("Results and cache");
  auto* output = add_value(command, "-o,--output", options.result_file, "FILE",
                           "The result file (default: a new dated name)");
  command.add_flag("--resume", options.resume, "Continues the file given with -o")->needs(output);
  command.add_option("--label", options.label, "Names this machine state, such as mitigations=off");
  arguments.presentation.add_options(command);
  add_cache_option(command, options.cache);
  add_jobs_option(command, options.jobs);
}

Shard parse_shard(const std::string& text) {
  const bool well_formed = Pattern(R"(^[1-9]\d{0,5}/[1-9]\d{0,5}$)").find(text, 0).has_value();
  const auto part = [&](std::size_t index) {
    return static_cast<unsigned>(std::stoul(split(text, '/')[index]));
  };
  if (!well_formed || part(0) > part(1)) {
    fail("'{}' is not K/N with K from 1 to N; write it like 2/8", text);
  }
  return {part(0), part(1)};
}

} // namespace

void add_machine_options(CLI::App& command, RunArguments& arguments) {
  slurm::SlurmOptions& slurm = arguments.slurm;
  command.option_defaults()->group("On several machines");
  add_parsed(command, "--shard", arguments.shard, parse_shard, "K/N",
             "Only every Nth workload, from the Kth; see `merge`");
  auto* on = command.add_flag("--slurm", arguments.on_slurm,
                              "One exclusive Slurm job per workload and node type");
  add_value(command, "--partition", slurm.partition, "NAME", "Slurm's partition")->needs(on);
  add_repeated(command, "--constraint", slurm.constraints, "FEATURES",
               "A node type; repeat it to compare machines")
      ->needs(on);
  add_value(command, "--time-limit", slurm.time_limit, "TIME",
            "For each job, as sbatch --time takes it")
      ->needs(on);
  add_repeated(command, "--sbatch", slurm.sbatch_options, "OPTIONS",
               "More for sbatch, as in --sbatch=--account=lab")
      ->needs(on);
  command
      .add_flag("--detach", slurm.detach, "Returns after submitting; --resume collects the results")
      ->needs(on);
  command.add_flag("--slurm-job", arguments.is_slurm_job)->group("")->needs("--shard");
  command.add_option("--library-job", arguments.library_job)->group("")->needs("--rebuild");
}

void add_study_options(CLI::App& command, RunArguments& arguments) {
  add_selection_options(command, arguments);
  add_measuring_options(command, arguments.options);
  add_project_options(command, arguments);
  add_file_options(command, arguments);
}

} // namespace flagcost::cli
