#include "audit/audit_folder.hpp"
#include "base/support/error.hpp"

#include <random>

namespace flagcost::test {

TEST_CASE("a file that cannot be audited is refused with the reason") {
  const AuditFolder box;
  box.run(
      "gcc -O2 -g probe.c -o good && head -c 3000 good > cut && head -c 20 good > stub && "
      ": > empty && mkfifo pipe && objcopy --only-keep-debug good debug && "
      "echo 'int f(void) { return 1; }' > f.c && gcc -m32 -c f.c -o narrow && "
      "clang-19 --target=riscv64-linux-gnu -c f.c -o other && clang-19 -flto -c f.c -o bitcode && "
      "gcc -flto -c f.c -o slim && ar rc mixed.a f.c && ar rcT thin.a other");
  const std::vector<std::pair<std::string, std::string>> cases{
      {"cut", "truncated"},
      {"stub", "truncated"},
      {"empty", "is empty"},
      {"probe.c", "not an ELF file"},
      {"pipe", "not a regular file"},
      {"missing", "No such file"},
      {"debug", "debug information without"},
      {"bitcode", "no machine code"},
      {"slim", "no machine code"},
      {"mixed.a", "member, f.c,"},
      {"thin.a", "thin archive"}};
  for (const auto& [name, message] : cases) {
    CHECK_THROWS_WITH(box.audit(name), Catch::Contains(name) && Catch::Contains(message));
  }
  CHECK_THAT(finding(box.audit("other"), "stack-protector").note, Catch::Contains("riscv"));
  CHECK_THROWS_WITH(binary::read_binary(box / "narrow"),
                    Catch::Contains("only x86-64 and aarch64"));
}

TEST_CASE("a truncated file never gets a verdict") {
  const AuditFolder box;
  box.run(
      "gcc -O2 probe.c -o program && gcc -O2 -c probe.c thunks.S && ar rc all.a probe.o thunks.o");
  for (const char* name : {"program", "probe.o", "all.a"}) {
    const std::string content = read_file(box / name);
    // The first eight bytes of an archive are a complete, empty archive.
    for (std::size_t size = 10; size < content.size(); size += 2) {
      try {
        audit::audit_content(name, std::string_view(content).substr(0, size), {});
        FAIL(name << " was accepted at " << size << " bytes");
      } catch (const Error& error) {
        REQUIRE(std::string_view(error.what()).starts_with(name));
      }
    }
  }
}

TEST_CASE("a damaged line table costs the source lines and nothing else") {
  const AuditFolder box;
  const auto intact = box.build("gcc -O2 -g probe.c");
  box.run("objcopy --dump-section .debug_line=lines out");
  std::string content = read_file(box / "out");
  const std::size_t table = content.find(read_file(box / "lines"));
  for (std::size_t offset = 0; offset < 80; ++offset) {
    for (const char byte : {'\x00', '\x3f', '\xff'}) {
      const char original = std::exchange(content.at(table + offset), byte);
      REQUIRE(summary(audit::audit_content("out", content, {}), "sls") == summary(intact, "sls"));
      content[table + offset] = original;
    }
  }
}

TEST_CASE("random damage gives a result or an Error") {
  const AuditFolder box;
  box.run("gcc -O2 -g1 -mindirect-branch=thunk -Wl,-z,noseparate-code probe.c -o program && "
          "g++ -O2 -g1 -c shapes.cc && ar rc shapes.a shapes.o && "
          "aarch64-linux-gnu-gcc -O2 -mbranch-protection=standard -c probe.c -o arm.o");
  std::mt19937_64 random(1);
  for (const char* name : {"program", "shapes.o", "shapes.a", "arm.o"}) {
    const std::string original = read_file(box / name);
    int refused = 0;
    constexpr int rounds = 700;
    for (int round = 0; round < rounds; ++round) {
      std::string content = original;
      for (int change = 0; change <= round % 12; ++change) {
        content[random() % content.size()] = static_cast<char>(round % 2 == 0 ? random() : 0xff);
      }
      try {
        const auto file = audit::audit_content(name, content, {});
        REQUIRE(file.bytes.padding <= file.code_bytes);
      } catch (const Error&) {
        ++refused;
      }
    }
    CHECK(refused > 0);
    CHECK(refused < rounds);
  }
}

} // namespace flagcost::test
