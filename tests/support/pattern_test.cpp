#include "base/support/error.hpp"
#include "base/support/pattern.hpp"
#include "helpers/helpers.hpp"

#include <random>
#include <regex>

namespace flagcost::test {
namespace {

std::string random_text(const Strings& parts, std::size_t most, std::mt19937& random) {
  std::string text;
  for (auto count = random() % (most + 1); count > 0; --count) {
    text += parts[random() % parts.size()];
  }
  return text;
}

template <typename Compiled, typename Refusal>
std::optional<Compiled> try_compile(const std::string& expression) {
  try {
    return Compiled(expression);
  } catch (const Refusal&) {
    return std::nullopt;
  }
}

// Where a group matched, as "START+LENGTH".
std::string place_in(const std::string& line, std::optional<std::string_view> part) {
  return part ? fmt::format("{}+{}", part->data() - line.data(), part->size()) : "no match";
}

// Returns whether the expression matches the line.
bool require_same_match(const Pattern& pattern, const std::regex& oracle, const std::string& line) {
  std::smatch match;
  const bool found = std::regex_search(line, match, oracle);
  Strings expected;
  Strings actual;
  for (std::size_t group = 0; group <= oracle.mark_count(); ++group) {
    const bool matched = found && match[group].matched;
    expected.push_back(matched ? fmt::format("{}+{}", match.position(group), match.length(group))
                               : "no match");
    actual.push_back(place_in(line, pattern.find(line, group)));
  }
  INFO("on the line '" << line << "'");
  REQUIRE(actual == expected);
  return found;
}

// Joins the parts at random into expressions, and compares them with std::regex on random lines.
// The two differ in what they refuse, so an expression counts only if both take it.
void compare_with_std_regex(const Strings& parts, const Strings& letters) {
  std::mt19937 random(11);
  int matches = 0;
  for (int round = 0; round < 4000; ++round) {
    const std::string expression = random_text(parts, 7, random);
    INFO("the expression '" << expression << "'");
    const auto oracle = try_compile<std::regex, std::regex_error>(expression);
    const auto pattern = try_compile<Pattern, Error>(expression);
    for (int line = 0; oracle && pattern && line < 8; ++line) {
      REQUIRE(pattern->groups() == oracle->mark_count());
      matches += require_same_match(*pattern, *oracle, random_text(letters, 5, random)) ? 1 : 0;
    }
  }
  CHECK(matches > 1000);
}

} // namespace

TEST_CASE("characters, classes and escapes in a pattern mean what they do in ECMAScript") {
  compare_with_std_regex(
      split(R"(a A 1 - _ . é [a-z] [^a] [] [^] [aA] [\d_] [[:alpha:]] | a* .+ \d? a{2} .{1,2} \d )"
            R"(\D \s \S \w \W \b \B \x61 \xe9 \u0061 \] \- \. ^ $)",
            ' '),
      {"a", "a", "A", "1", " ", "-", "_", "]", ".", "z", "\t", "é", "\xe9", "\xff", {'\0'}});
}

TEST_CASE("groups, alternatives and repeats in a pattern match what they do in ECMAScript") {
  compare_with_std_regex(
      split(R"(a a b [aA] . é ( ( ) ) (?:a|b) (a) (a*) (a|b)+ (|a) | | a* .*? b+? a{0,2} ^ $ \b)",
            ' '),
      {"a", "a", "b", "A", " ", "é", "\xc3"});
}

TEST_CASE("back-references and look-aheads match what they do in std::regex") {
  compare_with_std_regex(
      split(R"(a b . (a) (.) (a|b)? (b*) \1 \1 \2 (?=a) (?!a) (?=.b|$) (?!b*a) | a* .+ ^ $ \b)",
            ' '),
      {"a", "a", "b", " "});
  CHECK(Pattern(R"((?=(\d+) ms)\d)").find("7 s 12 ms", 1) == "12");
  CHECK(Pattern(R"((\d+)(?=\b))").find("12 ms", 1) == "12");
}

TEST_CASE("a malformed pattern is refused with its cause") {
  CHECK_THROWS_WITH(Pattern("(a"), Catch::Contains("'(a' is not a regular expression: missing"));
}

TEST_CASE("every pattern of the built-in recipes matches what it does in std::regex") {
  const Strings output = lines(R"(Problem: c128x128, setup: 1 ms, time: 9 us, ``mflops'': 9001.5
-1    4195 (2.103) 410.25 MB/s 3100.5 MB/s  long.txt
-0    4195 (2.103)   0.00 MB/s 1500.5 MB/s  short.zst
AES-256 encrypt buffer size 1024 bytes: 3012.7 MiB/sec
+F2:6:4096:190.5:12001.2
resize: Results: 1 threads 9 iter 3.1s user 2.900 iter/s
read:tps = 8123.4 (without initial connection time)
readrandom   :       3.125 micros/op; (630 of 1000 found)
encoded 60 frames, 41.25 fps, 900 kb/s
Verification Hash: 1234 abcd
"SET","81234.5","0.3"
[0]crcstate      : 0x8e3a
Iterations/Sec   : 29586.1
GFLOP/s rate:         2.265 GF/s
pipe 886MB/s 453661msg/s
fifo 754MB/s 386331msg/s
TotEng   =    -25356.2064 KinEng   =     21444.8313
1105 created (552 per second)
Average Speed:    31.54 fps
total number of events:    600
events per second:  4179.02
checksum: 0a1b)");
  const std::regex in_recipe(R"re(pattern = (?:'([^']*)'|"([^"]*)"))re");
  int patterns = 0;
  for (const auto& file : files_below(source_root() / "recipes")) {
    const std::string text = read_file(file);
    for (std::sregex_iterator at(text.begin(), text.end(), in_recipe), end; at != end; ++at) {
      const std::string expression = at->str(1) + replace_all(at->str(2), "\\\\", "\\");
      INFO(file << ": " << expression);
      // Most patterns are a label and a number, so this makes a line that they match.
      const std::string own_line = std::regex_replace(replace_all(expression, R"((\S+))", "12.5"),
                                                      std::regex(R"(\^|\.?\*)"), "");
      const Pattern pattern(expression);
      const std::regex oracle(expression);
      bool matched = require_same_match(pattern, oracle, own_line);
      for (const auto& line : output) {
        matched = require_same_match(pattern, oracle, line) || matched;
      }
      CHECK(matched);
      ++patterns;
    }
  }
  CHECK(patterns > 25);
}

TEST_CASE("a pattern searches a long line to its end") {
  const std::string line = std::string(1'000'000, 'x') + " 12 ms";
  CHECK(Pattern(R"(^(?:x|y)* (\d+))").find(line, 1) == "12");
  CHECK(Pattern(R"( (\d+)(?= ms))").find(line, 1) == "12");
  CHECK(Pattern("x{1500}( )").find(line.substr(998'000), 1) == " ");
  CHECK(Pattern("^$").find({}, 0) == "");
}

TEST_CASE("too much backtracking is an error, and not a line without a match") {
  CHECK_THROWS_WITH(Pattern(R"((x+x+)+\1\d)").find(std::string(60, 'x'), 0),
                    Catch::Contains("too much backtracking"));
  CHECK_THROWS_WITH(Pattern(R"((?=x)\S*\d)").find(std::string(1'000'000, 'x'), 0),
                    Catch::Contains("too much backtracking"));
  CHECK_THROWS_WITH(Pattern(std::string(100'000, '(')), Catch::Contains("too deeply nested"));
}

} // namespace flagcost::test
