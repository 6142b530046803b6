#include "helpers/helpers.hpp"
#include "measure/breakage/diagnostics.hpp"
#include "measure/breakage/fault.hpp"
#include "measure/breakage/panics.hpp"
#include "measure/suites/test_harness.hpp"

#include <random>

namespace flagcost::test {
namespace {

constexpr std::string_view ctest_output = R"(Test project /b/o
    Start 1: a b
    Start 2: dots...
1/6 Test #2: dots... ..........................Subprocess aborted***Exception:   0.10 sec
Test project /b/inner
its output
2/6 Test #1: a b ..............................   Passed    0.00 sec
    Start 3: off
3/6 Test #3: off ..............................***Not Run (Disabled)   0.00 sec
    Start 4: pattern
4/6 Test #4: pattern ..........................***Failed  Required regular expression not found. Regex=[x
]  0.00 sec
    Start 5: skips
5/6 Test #5: skips ............................***Skipped   0.00 sec
    Start 7: x ... Passed
6/8 Test #7: x ... Passed .....................***Failed    0.00 sec
    Start 8: needs
Failed test dependencies: pattern
7/8 Test #8: needs ............................***Not Run   0.00 sec
    Start 6: unfinished
)";

constexpr std::string_view tap_output =
    "1..6\r\nok 1 - a # b\r\nnot ok 2 second\r\n# why\r\nok 3\r\nnot ok 4 - later # TODO\r\n"
    "ok 5 # skip no network\r\n    not ok 1 - inner\r\nokay\r\nok 6 - a # b\r\n";

constexpr std::string_view junit_output =
    R"(noise <testsuites><testsuite><testcase name="a&amp;b" classname="x"/>
<testcase name="e"><error message="no"/></testcase><testcase name="s"><skipped/></testcase></testsuite></testsuites>)";

constexpr std::string_view prove_output =
    "t/a.t .. ok\nt/b.t .. \nFailed 1/2 subtests \nt/c.t .. skipped: no\nt/d.t .. ok\n\n"
    "t/b.t (Wstat: 0 Tests: 2 Failed: 1)\n  Failed test:  2\n"
    "t/d.t (Wstat: 0 Tests: 1 Failed: 0)\n  TODO passed:   1\nResult: FAIL\n";

constexpr std::string_view libtest_output = R"(test early ... ok
     Running unittests src/lib.rs (target/release/deps/app-1f2e)

running 4 tests
test sums::wrap ... FAILED
test sums::stop - should panic ... ok
test slow ... ignored, it needs a network
test old ... FAILED

failures:

---- sums::wrap stdout ----
test printed ... ok

thread 'sums::wrap' (4711) panicked at src/a b.rs:12:5:
attempt to add with overflow
---- old stdout ----
thread 'main' panicked at 'it's: 1', src/old.rs:3:9

test result: FAILED. 1 passed; 2 failed; 1 ignored
   Doc-tests app

running 1 test
test src/lib.rs - sum (line 3) ... ok
)";

constexpr std::string_view compiler_output = R"(In function 'strcpy',
    inlined from 'copy' at /b/t.c:9:3,
    inlined from 'main' at /b/t.c:12:3:
/usr/include/bits/string_fortified.h:79:10: warning: '__builtin___strcpy_chk' overflows [-Wstringop-overflow=]
   79 |   puts("a.c:1:1: warning: only text");
/b/t.c:4:1: error: unused [-Werror,-Wunused-result]
/usr/bin/ld: warning: /tmp/ccAb12Cd.o: missing .note.GNU-stack section implies executable stack
/usr/bin/ld: /b/u.c:7: undefined reference to `absent'
collect2: error: ld returned 1 exit status
)";

// Writes each test as its name with +, - or ? for passed, failed or skipped.
Strings tests_in(std::string_view printed, std::string_view harness) {
  const suites::TestOutput output{printed, {}, "/b"};
  const suites::TestHarness* found = suites::harness_of(output);
  REQUIRE((found ? found->name : "") == harness);
  return transformed(
      found ? read_tests(*found, output) : std::vector<suites::Test>(),
      [](const suites::Test& test) { return test.name + "+-?"[static_cast<int>(test.verdict)]; });
}

Strings described(const std::vector<Diagnostic>& diagnostics) {
  return transformed(diagnostics, [](auto& one) {
    return fmt::format("{}:{} {} {}", one.file, one.line, one.option, one.text);
  });
}

} // namespace

TEST_CASE("each harness's output gives its tests by name") {
  CHECK(tests_in(ctest_output, "CTest") == Strings{"a b+", "dots...-", "off?", "pattern-", "skips?",
                                                   "x ... Passed-", "needs?", "unfinished-"});
  CHECK(tests_in(tap_output, "TAP") ==
        Strings{"a # b+", "second-", "test 3+", "later?", "test 5?", "a # b+"});
  CHECK(tests_in(junit_output, "JUnit XML") == Strings{"a&b+", "e-", "s?"});
  CHECK(tests_in(prove_output, "prove") == Strings{"t/a.t+", "t/b.t-", "t/c.t?", "t/d.t+"});
  CHECK(tests_in("PASS: a\nXFAIL: b\nFAIL: c\n1 of 3 tests failed\n", "Automake") ==
        Strings{"a+", "b+", "c-"});
  CHECK(tests_in(libtest_output, "libtest") ==
        Strings{"sums::wrap-", "sums::stop+", "slow?", "old-", "src/lib.rs - sum (line 3)+"});
  CHECK(tests_in("ok\nPASS: a\nall is well\n", "").empty());
}

TEST_CASE("a test of CTest can be run alone, whatever its name holds") {
  const auto tests = read_tests(suites::ctest, {ctest_output, {}, "/b"});
  CHECK(tests.at(1).selector == R"(cd o && ctest -R '^dots\.\.\.$')");
  CHECK_THAT(tests.at(1).output, Catch::Contains("its output"));
  CHECK(read_tests(suites::ctest, {ctest_output, {}, "/elsewhere"}).at(1).selector.empty());
}

TEST_CASE("a compiler's messages give the project's line, the option and the words") {
  const auto found =
      breakage::diagnostics_in({{"/b", {}, std::string(compiler_output), true}}, {"/b", "/b"});
  CHECK(described(found.warnings) ==
        Strings{"t.c:9 -Wstringop-overflow= '__builtin___strcpy_chk' overflows",
                ":0  an object: missing .note.GNU-stack section implies executable stack"});
  CHECK(described(found.errors) ==
        Strings{"t.c:4 -Wunused-result unused", "u.c:7  undefined reference to `absent'"});
}

TEST_CASE("a panic of Rust gives its test, its line and its words, in the old form and the new") {
  const TemporaryFolder tree;
  const auto panics = breakage::panics_in(libtest_output, {tree.path(), tree.path()});
  CHECK(transformed(panics,
                    [](const breakage::Fault& one) {
                      return fmt::format("{}{}:{} {}", one.commands.at(0), one.cause.place.file,
                                         one.cause.place.line, one.cause.text);
                    }) == Strings{"sums::wrap src/a b.rs:12 panicked: attempt to add with overflow",
                                  "old src/old.rs:3 panicked: it's: 1"});
}

TEST_CASE("damaged output gives tests with keys of their own, and never an error") {
  const TemporaryFolder empty;
  std::mt19937 random(3); // NOLINT(cert-msc32-c,cert-msc51-cpp)
  for (const std::string_view sample :
       {ctest_output, tap_output, junit_output, prove_output, libtest_output, compiler_output}) {
    for (int round = 0; round < 200; ++round) {
      std::string text(sample);
      for (unsigned edit = 0; edit < 4; ++edit) {
        const std::string piece = edit == 0 ? std::string(1, static_cast<char>(random()))
                                            : text.substr(random() % text.size(), random() % 80);
        text.replace(random() % text.size(), random() % 8, piece);
      }
      for (const auto* harness : {&suites::ctest, &suites::automake, &suites::junit, &suites::prove,
                                  &suites::tap, &suites::libtest}) {
        const Strings keys =
            transformed(read_tests(*harness, {text, {}, "/b"}), &suites::Test::key);
        REQUIRE(distinct(keys) == keys);
      }
      REQUIRE_NOTHROW(breakage::panics_in(text, {empty.path(), empty.path()}));
      REQUIRE_NOTHROW(breakage::diagnostics_in({{"/b", {}, text, true}}, {"/b", "/b"}));
    }
  }
}

TEST_CASE("a very long line of output is no burden") {
  for (const std::string start : {"ok ", "1/1 Test #1: ", "", "a: "}) {
    const std::string text =
        "Test project /b\n1..1\n" + start + std::string(2'000'000, GENERATE(' ', '.', ':')) + "x\n";
    CHECK_NOTHROW(suites::harness_of({text, {}, "/b"}));
    CHECK_NOTHROW(breakage::diagnostics_in({{"/b", {}, text, true}}, {"/b", "/b"}));
  }
}

TEST_CASE("a function is named without its types") {
  for (const auto& [symbol, name] : {std::pair{"main", "main"},
                                     {"copy.cold", "copy"},
                                     {"dlopen@@GLIBC_2.34", "dlopen"},
                                     {"_ZNSt6vectorIiSaIiEEixEm", "std::vector::operator[]"},
                                     {"_ZNK1A3getEv", "A::get"},
                                     {"_ZN12_GLOBAL__N_11fIiEEvT_", "f"},
                                     {"_ZN1AlsEi", "A::operator<<"}}) {
    CHECK(breakage::short_function_name(symbol) == name);
  }
}

} // namespace flagcost::test
