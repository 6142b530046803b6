#include "cli/commands/run_options.hpp"
#include "output/tests/test_formats.hpp"

namespace flagcost::cli {
namespace {

// Takes out the options of `run` that are about measuring, and those that mean more here.
void remove_measuring_options(CLI::App& command) {
  for (const auto* name : {"--ablate", "--also-alone", "--rebuild",     "--library-job",   "--with",
                           "--test",   "--no-check",   "--precision",   "--max-time",      "--runs",
                           "--method", "--layouts",    "--cpu",         "--prebuilt",      "--run",
                           "--setup",  "--metric",     "--suite",       "--check",         "--cpus",
                           "--label",  "--samples",    "--rows",        "--sort",          "--core",
                           "--budget", "--budget-on",  "--budget-size", "--budget-memory", "--deb",
                           "--format"}) {
    command.remove_option(command.get_option(name));
  }
  command.get_option("--seed")->group(""); // a Slurm job gets one
  for (const auto* name : {"--timeout", "--no-watch"}) {
    command.get_option(name)->group("How to test");
  }
}

} // namespace

CommandHandler define_test(CLI::App& command) {
  const auto arguments = std::make_shared<RunArguments>();
  study::StudyRequest& request = arguments->request;
  request.only_tests = request.run_tests = true;
  command.description("Find which tests a set of flags breaks, through which flag, on which line");
  command.footer(
      "Examples:\n  flagcost test --deb cjson -v openssf -v ubsan-trap\n"
      "  flagcost test --src . --build 'cmake -B o && cmake --build o' --test-command 'ctest "
      "--test-dir o' -v openssf\n"
      "  flagcost test --deb jansson,libyaml,lz4 -v openssf --slurm --format junit >tests.xml");
  add_study_options(command, *arguments);
  add_machine_options(command, *arguments);
  remove_measuring_options(command);
  command.option_defaults()->group("Without a recipe");
  add_repeated(
      command, "--deb", request.packages, "PACKAGE",
      "Debian packages, .dsc files or unpacked sources, built and tested by their own rules")
      ->delimiter(',')
      ->excludes("--src", "--workload");
  command.option_defaults()->group("Results and cache");
  add_format_option(command, arguments->presentation.format,
                    transformed(output::test_formats, [](auto& one) { return one.first; }));
  command.get_option("--src")->needs("--test-command");
  command.get_option("STUDY")->description("A study whose workloads, flags and baseline apply");
  command.get_option("--variant")
      ->description("A variant to test, in any form that `run` takes; the baseline is added");
  command.get_option("--timeout")
      ->description("A test's process hangs after this time (default: 50 times the baseline's "
                    "longest, and at least 20s)");
  command.get_option("--no-watch")->description("Does not trace the tests, and so finds no lines");
  command.get_option("--constraint")->description("A node type");

  return [arguments](const Strings& given) {
    study::StudyRequest& wanted = arguments->request;
    if (!wanted.packages.empty()) {
      arguments->project.package = wanted.packages.front();
      wanted.packages.erase(wanted.packages.begin());
    }
    const bool has_workload = !arguments->project.package.empty() ||
                              !arguments->project.folder.empty() || !wanted.workloads.empty();
    const bool resumes_as_stored =
        arguments->options.resume && !has_workload && wanted.variants.empty();
    if (wanted.study.empty() && (!has_workload || wanted.variants.empty()) && !resumes_as_stored) {
      fail("test needs a project and a variant, as in: flagcost test --deb cjson -v openssf; see "
           "`flagcost test --help`");
    }
    if (arguments->slurm.constraints.size() > 1) {
      fail("--constraint: tests compare no machines; name one type of node");
    }
    return run_and_present(*arguments, given);
  };
}

} // namespace flagcost::cli
