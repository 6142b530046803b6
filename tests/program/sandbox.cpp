#include "program/sandbox.hpp"

#include "base/support/environment.hpp"
#include "base/support/shell_words.hpp"

#include <csignal>
#include <thread>

namespace flagcost::test {
namespace {

constexpr std::string_view app_source = R"(#include <stdio.h>
#ifndef RESULT
#define RESULT 42
#endif
#ifndef COST
#define COST 100
#endif
#ifndef STATUS
#define STATUS 0
#endif
#ifndef TAG
#define TAG 1
#endif
volatile int tag = TAG;
static int result(void) { return RESULT; }
static int (*volatile pointer)(void) = result;
int main(int argc, char **argv) {
  char line[64];
  snprintf(line, sizeof line, "result: %d", pointer());
  puts(line);
  if (argc > 1) printf("cost: %.3f\n", (double)COST);
  return STATUS;
}
)";

int number_in(const fs::path& file) {
  REQUIRE(eventually([&] { return try_read_file(file).value_or("").ends_with('\n'); }));
  return std::stoi(read_file(file));
}

} // namespace

const Reply& Reply::exits(int expected) const {
  INFO(err << out);
  REQUIRE(status == expected);
  return *this;
}

Json Reply::cell(const std::string& variant, std::size_t row) const {
  return json().at("rows").at(row).at("cells").at(variant);
}

Json figures_of(const Json& report) {
  Json figures = Json{report.at("rows"), report.at("geomean")}.flatten();
  std::erase_if(figures.get_ref<Json::object_t&>(), [](const auto& field) {
    return field.first.ends_with("/core") || field.first.ends_with("/method") ||
           contains(field.first, "/by_core");
  });
  return figures;
}

void check_failed(const Json& cell, const std::string& status, const std::string& words) {
  INFO(cell.dump());
  CHECK(cell.at("status") == status);
  CHECK_THAT(cell.value("reason", ""), Contains(words));
  CHECK_FALSE(cell.contains("slowdown"));
  CHECK_FALSE(cell.contains("value"));
}

Sandbox::Sandbox(const std::string& name) : _home(_folder / name) {
  write("app/app.c", app_source);
  fs::create_directory(_home / "tmp");
}

Command Sandbox::command(const std::string& script) const {
  return {.arguments = {"sh", "-c", script},
          .folder = _home,
          .environment = {{"PATH",
                           (build_root() / "bin").string() + ":" + environment_variable("PATH")},
                          {"SANDBOX", _home.string()},
                          {"TMPDIR", (_home / "tmp").string()},
                          {"XDG_CACHE_HOME", (_home / "xdg").string()},
                          {"SLURM_CONF", (_home / "slurm/slurm.conf").string()},
                          {"COLUMNS", std::nullopt},
                          {"NO_COLOR", std::nullopt}},
          .timeout_seconds = 500};
}

Reply Sandbox::sh(const std::string& script) const {
  const Captured result = capture(command(script));
  INFO(script << "\n" << describe(result.outcome) << "\n" << result.err);
  REQUIRE(result.outcome.ending == Ending::exited);
  return {result.outcome.code, result.out, result.err};
}

void Sandbox::write_study(const std::string& run, const std::string& clock) const {
  write("study.toml", fmt::format(R"([study.mine]
flags = "-O2"
workloads = ["app"]
variants = ["baseline", "slow"]

[variant.slow]
flags = "-DCOST=150"

[workload.app]
source = "app"
build = "cc app.c -o app"
run = '''
{}
'''

[[workload.app.metrics]]
name = "cost"
pattern = '^cost: (\S+)'
unit = "ms"
better = "lower"
clock = "{}"
)",
                                  run, clock));
}

void Sandbox::write_three_workloads(const std::string& first) const {
  write_study(first + R"(
"$BUILD/app" cost | sed "s/cost: /&$size/")");
  write("three.toml", replace_all(read_file(_home / "study.toml"),
                                  "source =", "parameters = { size = [1, 2, 3] }\nsource ="));
}

Reply Sandbox::run(const std::string& arguments) const {
  return sh("flagcost run --cache cache --runs 2 --format json " + arguments);
}

Reply Sandbox::project(const std::string& arguments, const std::string& build,
                       const std::string& run) const {
  return this->run(fmt::format("--src app --build {} --run {} -v baseline {}", quote_word(build),
                               quote_word(run), arguments));
}

Strings Sandbox::survivors() const {
  Strings pids = lines(read_file(_home / "pids"));
  std::erase_if(pids, [](const std::string& pid) {
    const auto state = try_read_file("/proc/" + pid + "/stat");
    return !state || contains(*state, ") Z ");
  });
  return pids;
}

Background::Background(const Sandbox& box, const std::string& arguments)
    : _box(box), _shell(box.command(fmt::format(
                     "sh -c {} >out 2>err; echo $? >status; sleep 500",
                     quote_word("echo $$ >pid; exec flagcost run --cache cache " + arguments)))) {}

void Background::send(int signal) const {
  REQUIRE(kill(number_in(_box / "pid"), signal) == 0);
}

int Background::exit_status() const {
  return number_in(_box / "status");
}

bool eventually(const std::function<bool()>& condition) {
  const auto deadline = std::chrono::steady_clock::now() + std::chrono::minutes(1);
  while (!condition()) {
    if (std::chrono::steady_clock::now() > deadline) {
      return false;
    }
    std::this_thread::sleep_for(std::chrono::milliseconds(5));
  }
  return true;
}

} // namespace flagcost::test
