#include "recipe/read_workload.hpp"

#include "recipe/read_source.hpp"
#include "support/pattern.hpp"

#include <algorithm>

namespace flagcost::recipe {
namespace {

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
    metric.better =
        table.choice("better", {"lower", "higher"}) == "lower" ? Better::lower : Better::higher;
    metric.cpu_clock = table.choice("clock", {"wall", "cpu"}) == "cpu";
    if (table.located("pattern", [&] { return Pattern(metric.pattern).groups(); }) != 1) {
      table.refuse("pattern", "the pattern needs exactly one (group), around the number; write "
                              "other groups as (?:...)");
    }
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

} // namespace

Workload read_workload(const std::string& name, const TomlTable& table) {
  table.allow_only({"description", "source", "copy_to", "packages", "build", "run", "run_in",
                    "cpus", "metrics", "check"});
  table.require("build", "\"make\"");
  table.require("run", R"('"$BUILD/app" input')");
  Workload workload{.name = name,
                    .description = table.text("description"),
                    .source = read_source(table),
                    .copy_to = table.text("copy_to"),
                    .packages = table.texts("packages"),
                    .build = table.text("build"),
                    .run = table.text("run"),
                    .run_in_build_folder = table.choice("run_in", {"scratch", "build"}) == "build",
                    .cpus = table.count("cpus", 1),
                    .metrics = read_metrics(table),
                    .check = read_check(table),
                    .text = table.as_toml()};
  if (!is_within("/build" / workload.copy_to, "/build") || workload.copy_to.is_absolute()) {
    table.refuse("copy_to", "'copy_to' must be a folder within the build folder, like \"src\"");
  }
  return workload;
}

} // namespace flagcost::recipe
