#include "base/support/quantity.hpp"
#include "measure/suites/harness.hpp"

// nanobench 3 and 4. It has no options, so each run makes all benchmarks. It prints them as tables
// in Markdown:
//
//     | ns/op |           op/s | err% | total | title
//     |------:|---------------:|-----:|------:|:------
//     |  5.63 | 177,595,338.98 | 0.0% |  0.00 | `name`
namespace flagcost::suites {
namespace {

// Reads a row by the heading of its table. The name is in the last column, and may hold bars.
Benchmark nanobench_row(const Strings& heading, std::size_t time_column, std::string_view line) {
  const std::size_t start = line.find('`') + 1;
  const Strings units = split(trim(heading[time_column]), '/');
  Benchmark benchmark{
      .name = replace_all(line.substr(start, line.rfind("` (") > start && !line.ends_with('`')
                                                 ? line.rfind("` (") - start
                                                 : line.rfind('`') - start),
                          "``", "`"),
      .group = std::string(trim(heading.back())),
      .unit = units.back() == "op" ? "ns" : "ns/" + units.back()};
  const Strings cells = split(line, '|');
  const auto number_in = [&](std::size_t column) {
    return column < cells.size()
               ? parse_number(replace_all(trim(cells[column]), ",", "")).value_or(0)
               : 0;
  };
  // The time and the rate both have two decimals, so the larger of them has more digits.
  const double time = number_in(time_column);
  const double rate = number_in(time_column + 1);
  if (const double larger = std::max(time, rate); larger > 0) {
    benchmark.value = 1e9 * (rate > time ? 1 / rate : time * *seconds_per(units.front()));
    benchmark.step = benchmark.value * 0.01 / larger;
  }
  return benchmark;
}

std::vector<Benchmark> read_nanobench_tables(std::string_view report) {
  std::vector<Benchmark> benchmarks;
  Strings heading;
  std::size_t time_column = 0;
  for (const std::string& printed : lines(report)) { // the program's own text may come first
    const std::string line = printed.substr(std::min(printed.find('|'), printed.size()));
    if (contains(line, " err% |")) {
      heading = split(line, '|');
      const auto is_time = [](const std::string& title) {
        return contains(title, "/") && seconds_per(split(trim(title), '/').front());
      };
      time_column =
          static_cast<std::size_t>(std::ranges::find_if(heading, is_time) - heading.begin());
    } else if (time_column < heading.size() && std::ranges::count(line, '`') >= 2) {
      benchmarks.push_back(nanobench_row(heading, time_column, line));
    }
  }
  return benchmarks;
}

} // namespace

const Harness nanobench{
    .id = HarnessId::nanobench,
    .marks = {"NANOBENCH_ENDLESS"},
    .selectors_in = [](std::string_view /*report*/) { return Strings{"all benchmarks"}; },
    .running = [](const Call& call,
                  const Strings& /*selectors*/) { return call.with(R"(>"$FLAGCOST_REPORT")"); },
    .read = read_nanobench_tables};

} // namespace flagcost::suites
