#pragma once

#include "helpers/helpers.hpp"

#include <fmt/core.h>
#include <nlohmann/json.hpp>

#include <functional>

namespace flagcost::test {

using Catch::Contains;
using Json = nlohmann::json;

// What a shell command left. A test that fails on its status shows the rest.
struct Reply {
  int status = 0;
  std::string out;
  std::string err;

  const Reply& exits(int expected) const;
  Json json() const { return Json::parse(out); }
  // Of the JSON report.
  Json cell(const std::string& variant, std::size_t row = 0) const;
};

// The first workload's build in a JSON report.
inline Json build_of(const Reply& reply, const std::string& variant) {
  return reply.json().at("workloads").at(0).at("builds").at(variant);
}

// The cell has this status, a reason with these words, and no number.
void check_failed(const Json& cell, const std::string& status, const std::string& words);

// The rows and means of a report, without what depends on the state that the core happened to be
// in.
Json figures_of(const Json& report);

// A user's folder with a cache of its own. Commands find `flagcost` on PATH and it in $SANDBOX.
//
// app/app.c prints "result: 42", and with an argument also "cost: 100". -DRESULT, -DCOST and
// -DSTATUS change these and its exit status, and -DTAG=N changes only its bytes.
class Sandbox {
public:
  explicit Sandbox(const std::string& name = "home");

  fs::path operator/(const fs::path& name) const { return _home / name; }
  void write(const fs::path& name, std::string_view text) const { write_file(_home / name, text); }
  Command command(const std::string& script) const;
  Reply sh(const std::string& script) const;

  // Writes study.toml: app/ with the metric `cost`, under `baseline` and `slow`, which costs 1.5×.
  void write_study(const std::string& run = R"("$BUILD/app" cost)",
                   const std::string& clock = "wall") const;

  // Writes three.toml: the same, three times with costs of their own. `first` starts each run.
  void write_three_workloads(const std::string& first = "true") const;

  // Two rounds, as JSON.
  Reply run(const std::string& arguments) const;
  // The same for app/ as a project, against `baseline`.
  Reply project(const std::string& arguments, const std::string& build = "cc -O2 app.c -o app",
                const std::string& run = "./app") const;

  // Those of the processes listed in the file `pids` that still exist.
  Strings survivors() const;

private:
  TemporaryFolder _folder;
  fs::path _home;
};

// flagcost in the background. The shell around it stays, so what flagcost leaves behind stays too.
class Background {
public:
  Background(const Sandbox& box, const std::string& arguments);

  void send(int signal) const;
  int exit_status() const;

private:
  const Sandbox& _box;
  Process _shell;
};

// Whether the condition comes true within a minute.
bool eventually(const std::function<bool()>& condition);

} // namespace flagcost::test
