#include "recipe/read_workload.hpp"

#include "recipe/debian_rules.hpp"
#include "recipe/read_parameters.hpp"
#include "recipe/read_source.hpp"
#include "support/pattern.hpp"

#include <algorithm>

namespace flagcost::recipe {
namespace {

void check_pattern(const std::string& pattern) {
  if (Pattern(pattern).groups() != 1) {
    fail("the pattern needs exactly one (group), around the number; write other groups as (?:...)");
  }
}

Metric read_metric(const TomlTable& table) {
  table.allow_only({"name", "pattern", "unit", "better", "clock", "on_request"});
  table.require("name", "\"compress\"");
  Metric metric = time_metric();
  metric.name = table.text("name");
  table.located("name", [&] { check_name(metric.name); });
  metric.on_request = table.boolean("on_request", false);
  if (table.has("pattern") || table.has("unit") || table.has("better") || table.has("clock")) {
    table.require("pattern", R"('speed: (\S+)')");
    table.require("unit", "\"MB/s\"");
    table.require("better", R"("higher" (or "lower"))");
    metric.pattern = table.text("pattern");
    metric.unit = table.text("unit");
    metric.better = from_name<Better>(table.choice("better", all_names<Better>()));
    metric.cpu_clock = table.choice("clock", {"wall", "cpu"}) == "cpu";
    table.located("pattern", [&] { check_pattern(metric.pattern); });
  }
  return metric;
}

std::vector<Metric> read_metrics(const TomlTable& workload) {
  std::vector<Metric> metrics;
  for (const auto& table : workload.tables("metrics")) {
    Metric metric = read_metric(table);
    if (std::ranges::count(metrics, metric.name, &Metric::name) > 0) {
      table.refuse("name", fmt::format("there are two metrics '{}'; rename one", metric.name));
    }
    metrics.push_back(std::move(metric));
  }
  if (std::ranges::all_of(metrics, &Metric::on_request)) {
    metrics.insert(metrics.begin(), time_metric());
  }
  return metrics;
}

OutputCheck read_check(const TomlTable& workload) {
  if (!workload.has_table("check")) {
    return {.whole_stdout = workload.boolean("check", true)};
  }
  const TomlTable table = workload.table("check");
  table.allow_only({"stdout", "pattern", "files"});
  OutputCheck check{.whole_stdout = table.boolean("stdout", false),
                    .pattern = table.text("pattern"),
                    .files = table.texts("files")};
  table.located("pattern", [&] { return Pattern(check.pattern).groups(); });
  for (const auto& glob : check.files) {
    if (!is_within("/run" / fs::path(glob), "/run") || fs::path(glob).is_absolute()) {
      table.refuse("files", fmt::format("'{}' is outside the folder of the run", glob));
    }
  }
  return check;
}

Server read_server(const TomlTable& workload) {
  if (!workload.has("server")) {
    return {};
  }
  const TomlTable table = workload.table("server");
  table.allow_only({"start", "ready"});
  table.require("start", R"('exec "$BUILD/server" --socket socket')");
  table.require("ready", "'test -S socket'");
  return {table.text("start"), table.text("ready")};
}

fs::path read_subfolder(const TomlTable& table, std::string_view key) {
  fs::path folder = table.text(key);
  if (!is_within("/build" / folder, "/build") || folder.is_absolute()) {
    table.refuse(key,
                 fmt::format("'{}' must be a folder within the build folder, like \"src\"", key));
  }
  return folder;
}

void read_build(const TomlTable& table, Workload& workload) {
  if (table.has("deb")) {
    for (const auto* key : {"source", "copy_to", "build", "test", "installed_in"}) {
      if (table.has(key)) {
        table.refuse(key, fmt::format("'deb' builds by the package's own rules; remove '{}'", key));
      }
    }
    const std::string package = table.text("deb");
    table.located("deb", [&] { build_by_debian_rules(workload, package, table.path("")); });
    return;
  }
  workload.build.installed_in = read_subfolder(table, "installed_in");
  if (table.has("source") || table.has("build")) {
    table.require("build", "\"make\"");
    workload.source = read_source(table);
    workload.build.copy_to = read_subfolder(table, "copy_to");
    workload.build.script = table.text("build");
    workload.build.test = table.text("test");
  }
}

} // namespace

Workload read_workload(const std::string& name, const TomlTable& table) {
  table.allow_only({"description", "source", "deb", "copy_to", "packages", "build", "test",
                    "installed_in", "input", "setup", "server", "run", "verify", "run_in", "cpus",
                    "parameters", "metrics", "check"});
  table.require("run", R"('"$BUILD/app" input')");
  Workload workload{
      .name = name,
      .description = table.text("description"),
      .recipe = table.as_toml(),
      .build = {.packages = table.texts("packages")},
      .run = {.input = table.text("input"),
              .setup = table.text("setup"),
              .server = read_server(table),
              .script = table.text("run"),
              .in_build_folder = table.choice("run_in", {"scratch", "build"}) == "build",
              .recipe_folder = table.path("").parent_path()},
      .metrics = read_metrics(table),
      .check = read_check(table)};
  workload.check.script = table.text("verify");
  read_build(table, workload);
  read_parameters(table, workload);
  return workload;
}

Metric metric_from_option(const std::string& text) {
  const Strings fields = split(text, ':');
  if (fields.size() < 4 || (fields[2] != "lower" && fields[2] != "higher")) {
    if (text == time_metric().name) {
      return time_metric();
    }
    fail(
        R"('{}' is not NAME:UNIT:lower|higher:PATTERN; write it like 'speed:MB/s:higher:speed (\S+)')",
        text);
  }
  Metric metric{.name = fields[0],
                .unit = fields[1],
                .better = from_name<Better>(fields[2]),
                .pattern = join({fields.begin() + 3, fields.end()}, ":")};
  check_name(metric.name);
  check_pattern(metric.pattern);
  return metric;
}

} // namespace flagcost::recipe
