#include "base/support/error.hpp"
#include "helpers/helpers.hpp"
#include "measure/run/output.hpp"
#include "measure/verify/expected_output.hpp"

#include <random>

namespace flagcost::run {
namespace {

Sample read_one(const std::string& pattern, const std::string& unit, const Strings& output) {
  return MetricReader({.name = "m", .unit = unit, .pattern = pattern}).read(join(output, "\n"));
}

} // namespace

TEST_CASE("a metric is converted to its unit") {
  CHECK(read_one(R"(took ([\d.]+))", "ms", {"took 944 us"}).value == Approx(0.944));
  CHECK(read_one(R"(took ([\d.]+))", "ms", {"took 1.09ms."}).value == Approx(1.09));
  CHECK(read_one(R"(: (\S+) )", "us/op", {"x: 2.5 micros/op; 3 MB/s"}).value == Approx(2.5));
  CHECK(read_one(R"(: (\S+) )", "MB/s", {"x: 1.2 GB/s"}).value == Approx(1200));
  CHECK(read_one(R"(: (\S+) )", "KiB/s", {"x: 2 MiB/s"}).value == Approx(2048));
  CHECK(read_one(R"(: (\S+) )", "fps", {"x: 50.87 fps"}).step == Approx(0.01));
}

TEST_CASE("a line is read as a terminal shows it") {
  const auto [line, pattern] = GENERATE(table<std::string, std::string>({
      {"\033[32mtook\033[0m \033[1;38;5;208m2.5\033[0m \033[2ms\033[m", R"(^took (\S+))"},
      {"took \033[31m2.5 s\033(B\033[m", R"(took.*?([\d.]+))"},
      {"took \033[1m2\033[22m.5\033[K s", R"(took ([\d.]+))"},
      {"\033[2K\033[1Gstep 7\033[20G2.5 s", R"(^step \d+ (\S+))"},
      {"\033]8;;file:///9\033\\took\033]8;;\a 2.5 s", R"(^took (\S+))"},
      {"took \033[1m2.5\033[0m s", R"(took \x1b\[1m([\d.]+)\x1b)"},
  }));
  INFO(pattern);
  CHECK(read_one(pattern, "ms", {"\033[1mtimes\033[0m", line}).value == Approx(2500));
}

TEST_CASE("a colour code is no number, and hides no part of one") {
  CHECK_THROWS_AS(read_one(R"(took.*?(\d+))", "ops", {"took \033[31mfailed"}), Error);
  CHECK_THROWS_AS(read_one(R"(\[1m(\d+))", "ops", {"took 1,\033[1m200"}), Error);
}

TEST_CASE("units in brackets and bits are converted, and a changed denominator is refused") {
  CHECK(read_one(R"(took (\d+))", "ms", {"took 944 (us)"}).value == Approx(0.944));
  CHECK(read_one(R"(at (\d+))", "MB/s", {"at 80 Mbit/s"}).value == Approx(10));
  CHECK_THROWS_AS(read_one(R"(took (\d+))", "s", {"took 1s 900ms"}), Error);
  const MetricReader reader({.name = "m", .unit = "ms/op", .pattern = R"(took (\d+))"});
  CHECK(reader.read("took 5 ms/op").value == 5);
  CHECK(reader.read("took 5000 ms/kop").value == Approx(5));
  CHECK_THROWS_AS(reader.read("took 5 ms/frame"), Error);
}

TEST_CASE("a unit counts behind an error bar, and with any prefix") {
  const auto [printed, unit, value] = GENERATE(table<std::string, std::string, double>({
      {"1.8 ± 0.1 s", "ms", 1800},    {"1.8±0.1s", "ms", 1800},
      {"1.8 +/- 0.1 s", "ms", 1800},  {"1.8 +- 5e-3 seconds time elapsed", "ms", 1800},
      {"1.8 (± 2%) s", "ms", 1800},   {"(1.8 ± 0.1) s", "ms", 1800},
      {"1.8 s ± 100 ms", "ms", 1800}, {"1.8 ± 0.1  us/op", "ns/op", 1800},
      {"750 ps", "ns", 0.75},         {"1.1 Mops/s", "ops/s", 1.1e6},
      {"950 ops/s", "kops/s", 0.95},  {"950 kop/sec", "Mops/s", 0.95},
      {"1.2k req/s", "req/s", 1200},  {"1.2 M req/s", "req/s", 1.2e6},
      {"2 GFLOPS", "MFLOPS", 2000},   {"2 Gbps", "Mbps", 2000},
      {"3 kkeys/s", "keys/s", 3000},  {"3 Mitems/s", "Gitems/s", 0.003},
      {"1 Gibit/s", "MiB/s", 128},    {"2 Mbytes/s", "kB/s", 2000},
      {"1.5Gi/s", "Mi/s", 1536},      {"512 Ki/s", "Mi/s", 0.5},
      {"1Gi/s", "M/s", 1073.741824},  {"2 Mi B/s", "KiB/s", 2048},
      {"2 GiFLOPS", "MiFLOPS", 2048}, {"1 GiBytes/s", "MiB/s", 1024},
      {"2Ki/s", "bytes/s", 2048},     {"250 mJ", "J", 0.25},
      {"250 µJ", "mJ", 0.25},
  }));
  INFO(printed << " in " << unit);
  CHECK(read_one(R"(: \(?([\d.]+))", unit, {"x: " + printed}).value == Approx(value));
}

TEST_CASE("a unit that cannot be converted, or that stands elsewhere, must not change") {
  const auto [unit, first, second] = GENERATE(table<std::string, std::string, std::string>({
      {"ms", "time [ms] = 900", "time [s] = 1.8"},
      {"ms", "x = 900.5,890.5,ms", "x = 1.8,1.7,s"},
      {"ms", "x = 900.0 910.0 ms", "x = 1.8 1.9 s"},
      {"ops/s", "Mops/s = 1.1", "kops/s = 950"},
      {"kb/s", "x = 950 kb/s", "x = 1.1 mb/s"},
      {"ms", "x = 900 runs=3 unit=ms", "x = 1.8 runs=3 unit=s"},
      {"ms", "ms,3,x = 900", "s,3,x = 1.8"},
      {"score", "x = 900 of 3, in ms", "x = 1.8 of 3, in s"},
      {"ns", "x = 900\ncpu: 890\nunit: ns", "x = 1.8\ncpu: 1.7\nunit: us"},
      {"MB/s", "speed [MB/s]\n---\nx = 900", "speed [GB/s]\n---\nx = 1.8"},

      {"us", "time(us)\n--\na 1\nb 2\nc 3\nd 4\nx = 900",
       "time(ms)\n--\na 1\nb 2\nc 3\nd 4\nx = 1.1"},
      {"us", "bench 1000 us = 900", "bench 1000 ms = 1.1"},
      {"us", "lat = 900.0;3;us;ms", "lat = 1.1;3;ms;us"},
      {"items/s", "rate = 900\nunit: Kops", "rate = 1.1\nunit: Mops"},
      {"MB", "x = 5 MB/s", "x = 300 MB/min"},
  }));
  INFO(first << " and " << second);
  const MetricReader reader({.name = "m", .unit = unit, .pattern = R"(= ([\d.]+),?(?:\d+,)?)"});
  CHECK(reader.read(first).value == reader.read(first).value);
  CHECK_THROWS_WITH(reader.read(second), Catch::Contains("keep to one unit"));
}

TEST_CASE("the unit of another number in the line may change") {
  const MetricReader reader({.name = "m", .unit = "ns", .pattern = R"(wait_ns=(\d+))"});
  CHECK(reader.read("after 2 s wait_ns=900 elapsed 999 ms").value == 900);
  CHECK(reader.read("after 9 ms wait_ns=800 elapsed 1.1 s").value == 800);
}

TEST_CASE("a field of a CSV line is a whole number, and a part of a field is not") {
  std::mt19937 random(5);
  for (int i = 0; i < 300; ++i) {
    Strings fields(2 + random() % 4);
    for (auto& field : fields) {
      field =
          fmt::format("{:.{}f}", 10 + static_cast<double>(random() % 99000) / 100, random() % 3);
    }
    const std::size_t wanted = random() % fields.size();
    const std::string line = (i % 2 == 0 ? "copy," : "") + join(fields, ",");
    const std::string skip = fmt::format("^(?:[^,]*,){{{}}}", wanted + (i % 2 == 0 ? 1 : 0));
    INFO(skip << " on " << line);
    CHECK(read_one(skip + "([^,]+).*", "ns", {line}).value == std::stod(fields[wanted]));
    CHECK_THROWS_AS(read_one(skip + "([^,]).*", "ns", {line}), Error);
    CHECK_THROWS_AS(read_one(skip + "[^,]([^,]+).*", "ns", {line}), Error);
  }
}

TEST_CASE("a number that is cut, ambiguous, repeated or absent is refused") {
  const auto [pattern, line] = GENERATE(table<std::string, std::string>({
      {R"(.*([\d.]+) fps)", "at 150 fps"},
      {R"((\d+) fps)", "at 1.5 fps"},
      {R"((\d+) fps)", "at 1,234 fps"},
      {R"(at (\d+),)", "at 1,234, fps"},
      {R"(at=(\d+))", "at=1,234,b=5"},
      {R"(.*(\d{3}) fps)", "at 1,234 fps"},
      {R"(at (\d+))", "at 1,5 fps"},
      {R"(at .*?(\d+) fps, ok)", "at 1,234 fps, ok"},
      {R"(at (\d{1,9}).* fps)", "at 1,234 fps"},
      {R"(at .*(\d+) fps, ok)", "at 1,5 fps, ok"},
      {R"(at\.+(\d+))", "at....1,234..."},
      {R"(at ([\d.]+))", "at 1.234,5 fps"},
      {R"(at ([\d.]+))", "at 1.2k"},
      {R"(at (\d+))", "at 2 100 fps"},
      {R"((\d+) fps)", "at 2 100 fps"},
      {R"(at (\d+))", "at 2'100 fps"},
      {R"((\d+) fps)", "at -12 fps"},
      {R"((\d+) fps)", "at 1e+06 fps"},
      {R"(at (\d+))", "at 1.5 fps"},
      {R"(at ([\d.]+))", "at 1.5e3 fps"},
      {R"(at (\S+))", "at 1,234 fps"},
      {R"(at (\S+))", "at nan fps"},
      {R"(at (\S+))", "at 0.0 fps"},
      {R"(at (\S+))", "at 1 fps\nat 2 fps"},
      {R"(at (\S+))", "nothing"},
  }));
  INFO(pattern << " on " << line);
  CHECK_THROWS_AS(read_one(pattern, "fps", lines(line)), Error);
}

TEST_CASE("a very long line is read, and a message quotes only its start") {
  const std::string digits(1'000'000, '7');
  CHECK(read_one(R"(took (\d+))", "ms", {digits + " took 12 ms"}).value == 12);
  CHECK_THROWS_WITH(read_one(R"((\d) ms)", "ms", {digits + " ms"}), Catch::Matches(".{100,2300}"));
}

TEST_CASE("whatever part of a number a pattern takes, it is read right or refused") {
  std::mt19937 random(3);
  int accepted = 0;
  for (int i = 0; i < 600; ++i) {
    const double value = std::pow(10.0, static_cast<double>(random() % 16000) / 1000 - 8);
    const std::string text = i % 2 == 0 ? fmt::format("{:g}", value) : fmt::format("{:.9f}", value);
    const std::size_t skip = random() % 2 == 0 ? 0 : random() % text.size();
    const std::size_t take =
        random() % 2 == 0 ? text.size() - skip : 1 + random() % (text.size() - skip);
    const std::string pattern = fmt::format("^v=.{{{}}}(.{{{}}})", skip, take);
    INFO(pattern << " on " << text);
    try {
      const double found = read_one(pattern, "ops", {"v=" + text + " ops"}).value;
      CHECK(found == std::stod(text));
      ++accepted;
    } catch (const Error&) {
      CHECK(take < text.size());
    }
  }
  CHECK(accepted > 100);
}

TEST_CASE("the output check leaves out metric lines and covers files") {
  const TemporaryFolder folder;
  const OutputReader reader({.metrics = {{.name = "m", .unit = "s", .pattern = R"(t=(\S+))"}},
                             .check = {.whole_stdout = true, .files = {"*.bin"}}});
  const auto output_of = [&](const std::string& printed, const std::string& data) {
    write_file(folder / "out", printed);
    write_file(folder / "err", "");
    write_file(folder / "a.bin", data);
    return reader.read(folder / "out", folder / "err", folder.path(), 1).output;
  };
  const Output expected = output_of("t=1\n42\n", "x");
  CHECK(output_of("t=2\n42\n", "x").sha256 == expected.sha256);
  CHECK(output_of("t=1\n42\n", "y").sha256 != expected.sha256);
  CHECK_FALSE(verify::compare_output({.name = "base", .baseline = "base"}, expected, expected));
  CHECK_THAT(verify::compare_output({.name = "v", .baseline = "base"}, output_of("t=1\n41\n", "x"),
                                    expected)
                 .value()
                 .reason,
             Catch::EndsWith("'41' instead of '42'"));
  reader.remove_checked_files(folder.path());
  CHECK_THROWS_WITH(reader.read(folder / "out", folder / "err", folder.path(), 1),
                    Catch::Contains("wrote no file '*.bin'"));
}

} // namespace flagcost::run
