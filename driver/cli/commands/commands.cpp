#include "cli/commands/commands.hpp"

#include "base/support/installation.hpp"

#include <cerrno>
#include <cstring>

namespace flagcost::cli {
namespace {

// CLI11 names what it did not expect, but not what was probably meant.
std::string usage_problem(const CLI::App& app, const CLI::ParseError& error) {
  const auto used = app.get_subcommands();
  const CLI::App& command = used.empty() ? app : *used.front();
  const Strings known = words_known_to(command);
  for (const auto& word : app.remaining(true)) {
    if (const auto meant = nearest(split(word, '=').front(), known)) {
      return fmt::format("'{}' was not expected; did you mean '{}'?", word, *meant);
    }
  }
  return fmt::format("{}; see `flagcost {}--help`", error.what(),
                     used.empty() ? "" : command.get_name() + " ");
}

} // namespace

CLI::Option* add_repeated(CLI::App& command, const std::string& name, Strings& values,
                          const std::string& type, const std::string& help) {
  return add_value(command, name, values, type, help)->allow_extra_args(false)->take_all();
}

CLI::Option* add_count(CLI::App& command, const std::string& name, unsigned& count, int least,
                       int most, const std::string& help) {
  return add_value(command, name, count, "N", help)->check(CLI::Range(least, most).description(""));
}

void add_format_option(CLI::App& command, std::string& format, const Strings& formats) {
  command.add_option("--format", format, "What goes to standard output (default: table)")
      ->check(CLI::IsMember(formats));
}

void add_cache_option(CLI::App& command, fs::path& cache) {
  add_value(command, "--cache", cache, "DIR", "Sources and builds (default: ~/.cache/flagcost)");
}

void add_jobs_option(CLI::App& command, unsigned& jobs) {
  add_count(command, "-j,--jobs", jobs, 1, 4096, "Compilers at once (default: all cores)");
}

int dispatch(const Strings& arguments) {
  CLI::App app(
      "What does a hardening flag cost, what does it break, and is it really in the binary?",
      "flagcost");
  app.set_version_flag("--version", fmt::format("flagcost {}", program_version()));
  app.footer("Example:\n  flagcost run -w leveldb -v baseline -v retpoline\n  flagcost run --help");
  app.require_subcommand(1);
  app.option_defaults()->take_last();
  std::map<std::string, CommandHandler> actions;
  for (const auto& [name, define] : {std::pair{"run", &define_run},
                                     {"test", &define_test},
                                     {"report", &define_report},
                                     {"audit", &define_audit},
                                     {"diff", &define_diff},
                                     {"explain", &define_explain},
                                     {"tune", &define_tune},
                                     {"merge", &define_merge},
                                     {"init", &define_init},
                                     {"list", &define_list},
                                     {"doctor", &define_doctor},
                                     {"cache", &define_cache}}) {
    actions[name] = define(*app.add_subcommand(name));
  }
  if (!arguments.empty() &&
      (arguments.front() == "--man-page" || arguments.front() == "--complete")) {
    print(arguments.front() == "--man-page"
              ? man_page(app)
              : completions(app, {arguments.begin() + 1, arguments.end()}));
    return exit_done;
  }
  try {
    app.parse(Strings(arguments.rbegin(), arguments.rend()));
  } catch (const CLI::Success& request) {
    return app.exit(request);
  } catch (const CLI::ParseError& error) {
    fail("{}", usage_problem(app, error));
  }
  return actions.at(app.get_subcommands().front()->get_name())(arguments);
}

} // namespace flagcost::cli
