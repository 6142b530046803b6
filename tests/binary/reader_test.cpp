#include "audit/binary/debug/line_table.hpp"
#include "helpers/helpers.hpp"

#include <random>

namespace flagcost::test {
namespace {

// Builds `out` from a C file with functions of random sizes, some of which have a cleanup.
binary::Binary random_program(const TemporaryFolder& folder, const std::string& compiler) {
  std::mt19937 random(1);
  std::string source =
      "volatile int v; void (*volatile p)(void);\n"
      "static inline __attribute__((always_inline)) void end(int* x) { v = *x; }\n";
  for (int function = 0; function < 40; ++function) {
    source += fmt::format("void f{}(void) {{\n", function);
    source += random() % 2 == 0 ? "int x __attribute__((cleanup(end))) = v;\n" : "";
    for (auto count = random() % 12; count > 0; --count) {
      source += random() % 2 == 0 ? "p();\n" : fmt::format("v += {};\n", random() % 1000);
    }
    source += "}\n";
  }
  write_file(folder / "random.c", source + "int main(void) { return v; }\n");
  must_run(folder.path(), compiler + " -O2 -fexceptions random.c -o out");
  return binary::read_binary(folder / "out");
}

} // namespace

TEST_CASE("unwind records cover the ranges that readelf shows") {
  const std::string compiler = GENERATE("gcc", "gcc -no-pie -fno-pie", "clang-19 -fuse-ld=lld",
                                        "gcc -mcmodel=large -fno-dwarf2-cfi-asm");
  const TemporaryFolder folder;
  Strings ranges;
  for (const binary::UnwindRecord& record : random_program(folder, compiler).unwind_records) {
    ranges.push_back(fmt::format("{:016x}..{:016x}", record.address, record.address + record.size));
  }
  CHECK(ranges.size() > 40);
  CHECK(ranges == lines(must_run(folder.path(), "readelf -wf out | sed -n 's/.* FDE .*pc=//p'")));
}

TEST_CASE("the line tables alone give the innermost line of each location") {
  const std::string compiler =
      GENERATE("gcc -gdwarf-4", "gcc -g -gz", "clang-19 -g", "clang-19 -g -gdwarf64");
  const TemporaryFolder folder;
  const binary::Binary program = random_program(folder, compiler);
  std::vector<binary::Address> addresses;
  for (const binary::Symbol& symbol : program.symbols) {
    for (std::uint64_t offset = 0; symbol.name.starts_with('f') && offset < symbol.size; ++offset) {
      addresses.push_back(symbol.address + offset);
    }
  }
  const auto found = binary::find_source_lines(program, addresses);
  CHECK(found.size() > addresses.size() / 2);
  binary::LineTable table(program, {folder.path()});
  std::size_t inlined = 0;
  for (const auto& [address, line] : found) {
    const binary::SourceLocation& location = table.find(address);
    REQUIRE(location.unit == fs::canonical(folder / "random.c"));
    REQUIRE(location.frames.at(0).line == line.line);
    REQUIRE(location.frames.at(0).file.filename() == line.file.filename());
    inlined += location.frames.size() > 1 ? 1U : 0U;
  }
  CHECK(inlined > 0);
}

TEST_CASE("an image has the features that its note marks") {
  const auto [flag, features] = GENERATE(
      table<std::string, unsigned>({{"none", 0}, {"branch", 1}, {"return", 2}, {"full", 3}}));
  const TemporaryFolder folder;
  const std::string compiler = "gcc -c -Wa,-mx86-used-note=yes -fcf-protection=" + flag;
  CHECK(random_program(folder, compiler).images.at(0).features == features);
}

} // namespace flagcost::test
