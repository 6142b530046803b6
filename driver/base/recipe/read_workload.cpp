#include "base/recipe/toml_table.hpp"
#include "base/support/installation.hpp"
#include "base/support/pattern.hpp"
#include "base/support/quantity.hpp"
#include "base/support/terminal.hpp"

namespace flagcost::recipe {
namespace {

std::string read_sha256(const TomlTable& table) {
  std::string hash = lower_case(table.text("sha256"));
  if (table.has("sha256") && !Pattern("^[0-9a-f]{64}$").find(hash, 0)) {
    table.refuse("sha256", "'sha256' must be 64 hexadecimal digits, as `sha256sum FILE` prints");
  }
  return hash;
}

bool is_web_address(std::string_view address) {
  return address.starts_with("https://") || address.starts_with("http://");
}

std::string read_address(const TomlTable& table, std::string_view key) {
  std::string address = table.text(key);
  if (address.starts_with('-') || printable(address) != address) {
    table.refuse(key, "'{}' cannot be an address", address);
  }
  if (is_web_address(address) && contains(split(address, '/').at(2), "@")) {
    table.refuse(key, "the address holds a login, which result files would publish with the "
                      "recipe; put the login in ~/.netrc instead");
  }
  return address;
}

Source read_url_source(const TomlTable& table) {
  const std::string url = read_address(table, "url");
  if (!is_web_address(url)) {
    table.refuse("url", "'url' must start with https:// or http://; for a file here, use 'path'");
  }
  if (contains(url, " ")) {
    table.refuse("url", "an address cannot hold a space; write it as %20");
  }
  if (url.ends_with(".dsc")) {
    table.refuse("url", "a .dsc file is only the list of a package's files; fetch them all with "
                        "`dget`, and name the .dsc file with 'path'");
  }
  table.require("sha256", "\"...\", with what `sha256sum FILE` prints for the archive");
  return {.url = url, .sha256 = read_sha256(table)};
}

Source read_git_source(const TomlTable& table) {
  const std::string address = read_address(table, "git");
  table.require("revision", R"("v1.2" (a tag, a branch or a commit))");
  const std::string revision = table.text("revision");
  // `git fetch` would take these characters for an option or a part of a refspec.
  if (revision.find_first_of("-+^") == 0 || revision.find_first_of(" :*") != std::string::npos ||
      printable(revision) != revision) {
    table.refuse("revision", "'{}' is not a tag, a branch or a commit", revision);
  }
  // As in git, an address with a colon before its first slash is on another machine.
  const bool remote = contains(split(address, '/').front(), ":");
  return {.git = remote ? address : table.path(address).string(),
          .revision = revision,
          .takes_submodules = table.boolean("submodules", true)};
}

// Checks that exactly one key says where the source is, and that the other keys go with it.
void check_source_keys(const TomlTable& workload, const TomlTable& table) {
  table.allow_only({"path", "url", "git", "debian", "sha256", "revision", "submodules"});
  const Strings keys = filtered(Strings{"path", "url", "git", "debian"},
                                [&](const auto& key) { return table.has(key); });
  if (keys.size() != 1) {
    workload.refuse("source", "'source' needs exactly one of 'path', 'url', 'git' and 'debian'");
  }
  if (table.text(keys.front()).empty()) {
    table.refuse(keys.front(), "'{}' is empty; say where the source is", keys.front());
  }
  for (const auto* key : {"revision", "submodules"}) {
    if (table.has(key) && !table.has("git")) {
      table.refuse(key, "'{}' goes only with 'git'", key);
    }
  }
  if (table.has("sha256") && (table.has("git") || table.has("debian"))) {
    table.refuse("sha256", "'sha256' goes only with 'path' and 'url'; {}",
                 table.has("git") ? "a commit as 'revision' fixes the source"
                                  : "apt verifies a package itself");
  }
}

bool stays_inside_folder(const fs::path& path) {
  return path.is_relative() && is_within("/folder" / path, "/folder");
}

fs::path read_subfolder(const TomlTable& table, std::string_view key) {
  if (!stays_inside_folder(table.text(key))) {
    table.refuse(key, "'{}' must be a folder within the build folder, like \"src\"", key);
  }
  return table.text(key);
}

void read_build(const TomlTable& table, Workload& workload) {
  if (table.has("deb")) {
    for (const auto* key : {"source", "copy_to", "build", "test", "installed_in"}) {
      if (table.has(key)) {
        table.refuse(key, "'deb' builds by the package's own rules; remove '{}'", key);
      }
    }
    const std::string name = table.text("deb");
    const auto package =
        table.located("deb", [&] { return debian_workload(name, table.path("")); });
    workload.source = package.source;
    workload.build = package.build;
  } else {
    workload.build.installed_in = read_subfolder(table, "installed_in");
  }
  if (table.has("source") || table.has("build")) {
    table.require("build", "\"make\"");
    workload.source = read_source(table);
    workload.build.copy_to = read_subfolder(table, "copy_to");
    workload.build.script = table.text("build");
    workload.build.test = table.text("test");
  }
  workload.build.packages = table.texts("packages");
  if (table.has("build_time")) {
    const std::string time = table.text("build_time");
    workload.build.usual_cpu_seconds =
        table.located("build_time", [&] { return parse_duration(time); });
  }
}

Server read_server(const TomlTable& workload) {
  const TomlTable table = workload.table("server");
  if (workload.has("server")) {
    table.allow_only({"start", "ready"});
    table.require("start", R"('exec "$BUILD/server" --socket socket')");
    table.require("ready", "'test -S socket'");
  }
  return {table.text("start"), table.text("ready")};
}

void check_pattern(const std::string& pattern) {
  if (Pattern(pattern).groups() != 1) {
    fail("the pattern needs exactly one (group), around the number; write other groups as (?:...)");
  }
}

// The unit says which way is better: a time for something, or something in a time.
void read_slicing(const TomlTable& table, Metric& metric) {
  constexpr unsigned most_passes = 1'000'000'000;
  for (const auto* key : {"pattern", "better", "clock"}) {
    if (table.has(key)) {
      table.refuse(key, "flagcost times a metric with 'per_pass' itself; remove '{}'", key);
    }
  }
  table.require("per_pass", "1");
  table.require("unit", R"("ns/op" (or "op/s"))");
  metric.unit = table.text("unit");
  const Strings parts = split(metric.unit, '/');
  if (parts.size() != 2 || seconds_per(parts[0]).has_value() == seconds_per(parts[1]).has_value()) {
    table.refuse("unit",
                 "the unit of a loop needs a time on one side of a slash, like ns/op or MB/s");
  }
  metric.better = seconds_per(parts[0]) ? Better::lower : Better::higher;
  metric.slicing = {.per_pass = table.positive_number("per_pass"),
                    .passes = table.count("passes", 0)};
  if (table.has("passes") && (metric.slicing.passes == 0 || metric.slicing.passes > most_passes)) {
    table.refuse("passes", "'passes' must be from 1 to {}; leave it out to let flagcost choose",
                 most_passes);
  }
}

Metric read_metric(const TomlTable& table) {
  table.allow_only(
      {"name", "pattern", "unit", "better", "clock", "on_request", "per_pass", "passes"});
  table.require("name", "\"compress\"");
  Metric metric = time_metric();
  metric.name = table.text("name");
  table.located("name", [&] { check_name(metric.name); });
  metric.on_request = table.boolean("on_request", false);
  if (table.has("per_pass") || table.has("passes")) {
    read_slicing(table, metric);
  } else if (table.has("pattern") || table.has("unit") || table.has("better") ||
             table.has("clock")) {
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
    metrics.push_back(read_metric(table));
    if (std::ranges::count(metrics, metrics.back().name, &Metric::name) > 1) {
      table.refuse("name", "there are two metrics '{}'; rename one", metrics.back().name);
    }
  }
  if (std::ranges::all_of(metrics, &Metric::on_request)) {
    metrics.insert(metrics.begin(), time_metric());
  }
  if (std::ranges::any_of(metrics, &Metric::is_sliced) &&
      !std::ranges::all_of(metrics, &Metric::is_sliced)) {
    workload.refuse("metrics", "a run is cut into slices or it is not; give 'per_pass' to all "
                               "metrics, and make one of them not 'on_request'");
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
  table.located("pattern", [&] { return Pattern(check.pattern); });
  for (const auto& glob : check.files) {
    if (!stays_inside_folder(glob)) {
      table.refuse("files", "'{}' is outside the folder of the run", glob);
    }
  }
  return check;
}

Parameter read_parameter(const TomlTable& table, const std::string& name) {
  // A parameter becomes a variable. Lower case keeps it apart from those of flagcost and the
  // system.
  if (!Pattern("^[a-z][a-z0-9_]*$").find(name, 0)) {
    table.refuse(
        name, "'{}' cannot be a parameter; name it like level or block_size, in lower case", name);
  }
  Parameter parameter{name, table.values(name)};
  for (const auto& value : parameter.values) {
    if (std::ranges::count(parameter.values, value) > 1) {
      table.refuse(name, "'{}' is listed twice; leave one out", value);
    }
    if (printable(value) != value) {
      table.refuse(name, "a value becomes part of a name; leave out control characters");
    }
  }
  return parameter;
}

std::vector<Parameter> read_parameters(const TomlTable& table) {
  constexpr std::size_t most_combinations = 1000;
  std::vector<Parameter> parameters;
  std::size_t combinations = 1;
  for (const auto& name : table.keys()) {
    parameters.push_back(read_parameter(table, name));
    combinations *= parameters.back().values.size();
    if (combinations > most_combinations) {
      table.refuse(name, "the parameters have over {} combinations; list fewer", most_combinations);
    }
  }
  return parameters;
}

void read_cpus(const TomlTable& table, Workload& workload) {
  if (!table.has_text("cpus")) {
    workload.run.cpus = table.count("cpus", 1);
  } else if (table.table("parameters").has(table.text("cpus"))) {
    workload.run.cpus_parameter = table.text("cpus");
    table.located("cpus", [&] { expand_parameters(workload); }); // checks each value
  } else {
    table.refuse("cpus", "'cpus' must be a whole number without quotes, or a parameter's name");
  }
}

} // namespace

Source read_source(const TomlTable& workload) {
  workload.require("source", "{ path = \".\" }");
  if (!workload.has_table("source")) {
    return {.path = workload.path(workload.text("source")), .recipe_file = workload.file()};
  }
  const TomlTable table = workload.table("source");
  check_source_keys(workload, table);
  if (table.has("url")) {
    return read_url_source(table);
  }
  if (table.has("git")) {
    return read_git_source(table);
  }
  if (table.has("debian")) {
    const std::string package = table.text("debian");
    std::string plain = package;
    std::erase_if(plain, [](char letter) {
      return std::string_view("+*?[]").find(letter) != std::string_view::npos;
    });
    table.located("debian", [&] { check_name(plain); });
    return {.debian = package};
  }
  return {.path = table.path(table.text("path")),
          .sha256 = read_sha256(table),
          .recipe_file = table.file()};
}

Workload read_workload(const std::string& name, const TomlTable& table) {
  table.allow_only({"description", "note",  "build_time", "source",       "deb",   "copy_to",
                    "packages",    "build", "test",       "installed_in", "input", "setup",
                    "server",      "run",   "verify",     "run_in",       "cpus",  "parameters",
                    "metrics",     "check", "suite"});
  table.require("run", R"('"$BUILD/app" input')");
  Workload workload{
      .name = name,
      .description = table.text("description"),
      .note = table.text("note"),
      .recipe = table.as_toml(),
      .run = {.input = table.text("input"),
              .setup = table.text("setup"),
              .server = read_server(table),
              .script = table.text("run"),
              .in_build_folder = table.choice("run_in", {"scratch", "build"}) == "build",
              .recipe_folder = table.file().parent_path()}};
  // These stay out of the braces: gcc 12 destroys `run` twice if a later initialiser throws.
  workload.parameters = read_parameters(table.table("parameters"));
  workload.metrics = read_metrics(table);
  const auto suite = from_name<HarnessId>(table.choice("suite", all_names<HarnessId>()));
  table.located("suite", [&] { workload.suite = suite_for(suite, table.has("metrics")); });
  workload.check = read_check(table);
  workload.check.script = table.text("verify");
  read_build(table, workload);
  read_cpus(table, workload);
  return workload;
}

Workload debian_workload(const std::string& package, const fs::path& folder) {
  Workload workload{.name = package,
                    .recipe = fmt::format("deb: {}\n", package),
                    .build = {.script = read_file(data_folder() / "recipes/debian-rules.sh"),
                              .test = "./tests-of-debian-rules", // the build writes this script
                              .copy_to = "source",
                              .installed_in = "root"},
                    .check = {.whole_stdout = false}};
  if (contains(package, "/") || package.ends_with(".dsc") || package == "." || package == "..") {
    workload.source.path = folder / package;
    const fs::path path = (fs::weakly_canonical(workload.source.path) / "").parent_path();
    workload.name = split(path.filename().string(), '_').front();
  } else if (Pattern("^[a-z0-9][a-z0-9+.-]+$").find(package, 0)) {
    workload.source.debian = package;
  } else {
    fail("'{0}' is not the name of a Debian package; write it like lz4, or give a path like ./{0}",
         package);
  }
  return workload;
}

HarnessId suite_for(HarnessId named, bool has_metrics) {
  if (has_metrics && named > HarnessId::none) {
    fail("a suite's rows are its benchmarks; leave out the metrics, or the suite");
  }
  return has_metrics ? HarnessId::none : named;
}

Metric metric_from_option(const std::string& text) {
  if (text == time_metric().name) {
    return time_metric();
  }
  const Strings fields = split(text, ':');
  if (fields.size() < 4 || !contains(all_names<Better>(), fields[2])) {
    fail("'{}' is not NAME:UNIT:lower|higher:PATTERN; write it like '{}'", text,
         R"(speed:MB/s:higher:speed (\S+))");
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
