#include "helpers/helpers.hpp"
#include "host/facts.hpp"
#include "support/error.hpp"
#include "support/hash.hpp"
#include "support/quantity.hpp"
#include "support/shell_words.hpp"
#include "support/terminal.hpp"

#include <random>

namespace flagcost::test {

TEST_CASE("quoted words come back the same from our splitter and from sh") {
  std::mt19937 random(7);
  const std::string alphabet = "ab -=,'\"\\$`*;#~\n\t\xC3\xA9";
  Strings words(300);
  for (auto& word : words) {
    for (auto size = random() % 8; size > 0; --size) {
      word += alphabet[random() % alphabet.size()];
    }
  }
  CHECK(split_words(quote_words(words)) == words);
  CHECK(must_run("/", "printf '%s\\0' " + quote_words(words)) == join(words, {"\0", 1}) + '\0');
  CHECK(split_words(R"(-DA="b \"c\"" d\ e '')") == Strings{"-DA=b \"c\"", "d e", ""});
  CHECK_THROWS_AS(split_words("'open"), Error);
}

TEST_CASE("lines end in any of the three ways") {
  CHECK(lines("a\nb\r\nc\rd\n\ne\n") == Strings{"a", "b", "c", "d", "", "e"});
}

TEST_CASE("a misspelt name gets the nearest one, and a stranger gets the list") {
  const Strings names{"retpoline", "retpoline-inline", "lvi-all", "flags"};
  CHECK(nearest("retploine", names) == "retpoline");
  CHECK(nearest("lvi_all", names) == "lvi-all");
  CHECK(nearest("FLAG", names) == "flags");
  CHECK(suggestion("zebra", {"a", "b"}) == "choose from: a, b");
}

TEST_CASE("times and percentages are read as people type them, or refused") {
  CHECK(parse_duration("500ms") == Approx(0.5));
  CHECK(parse_duration("2m") == 120);
  CHECK(parse_duration("1.5 s") == 1.5);
  CHECK(parse_percentage("0.5%") == Approx(0.005));
  CHECK(parse_percentage("3") == Approx(0.03));
  for (const auto* text : {"", "0s", "-1s", "1,5s", "3 parsecs", "nan"}) {
    CHECK_THROWS_AS(parse_duration(text), Error);
  }
  for (const auto* text : {"", "%", "0.03", "1,5%", "-1%", "inf%"}) {
    CHECK_THROWS_AS(parse_percentage(text), Error);
  }
}

TEST_CASE("foreign text cannot drive the terminal") {
  CHECK(printable("é\x1b[31m\xff\n\xc2\x9b") == "é\\x1b[31m\\xff \\xc2\\x9b");
  CHECK(display_width("é±×日") == 5);
  CHECK(hanging("- ", "one two three four five six seven", 22) ==
        "- one two three four\n  five six seven\n");
}

TEST_CASE("hashes are SHA-256, and fields do not run together") {
  CHECK(sha256("abc") == "ba7816bf8f01cfea414140de5dae2223b00361a396177a9cb410ff61f20015ad");
  CHECK(sha256_of_fields({"ab", "c"}) != sha256_of_fields({"a", "bc"}));
}

TEST_CASE("host facts keep mitigation parameters and leave out the rest") {
  const TemporaryFolder root;
  write_file(root / "proc/cmdline", "root=UUID=1 nosmt quiet retbleed=ibpb nopti -- mds=off\n");
  write_file(root / "proc/cpuinfo", "cpu family\t: 6\nmodel\t\t: 158\nmodel name\t: Xeon\n"
                                    "stepping\t: 9\nmicrocode\t: 0xf8\nflags\t\t: fpu sse2\n");
  write_file(root / "sys/devices/system/cpu/smt/active", "1\n");
  write_file(root / "sys/devices/system/cpu/vulnerabilities/mds",
             "Mitigation: Clear CPU buffers\n");
  const Facts facts = host_facts(root.path());
  CHECK(facts.at("kernel parameters") == "nosmt retbleed=ibpb nopti");
  CHECK(facts.at("cpu") == "Xeon (family 6, model 158, stepping 9)");
  CHECK(facts.at("microcode") == "0xf8");
  CHECK(facts.at("smt") == "on");
  CHECK(facts.at("virtualisation") == "none");
  CHECK(facts.at("vulnerability mds") == "Mitigation: Clear CPU buffers");
}

} // namespace flagcost::test
