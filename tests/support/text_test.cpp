#include "base/support/error.hpp"
#include "base/support/hash.hpp"
#include "base/support/quantity.hpp"
#include "base/support/shell_words.hpp"
#include "base/support/terminal.hpp"
#include "helpers/helpers.hpp"

#include <iconv.h>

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

TEST_CASE("a misspelt name gets the nearest one, and an unrelated one gets the list") {
  const Strings names{"retpoline", "retpoline-inline", "lvi-all", "flags"};
  CHECK(nearest("retploine", names) == "retpoline");
  CHECK(nearest("lvi_all", names) == "lvi-all");
  CHECK(nearest("FLAG", names) == "flags");
  CHECK_THROWS_WITH(require_known("zebra", {"a", "b"}, "no {}", 1), "no 1; choose from: a, b");
  CHECK_THROWS_WITH(require_known("zebar", {"zebra"}, "no"), "no; did you mean 'zebra'?");
  CHECK_NOTHROW(require_known("a", {"a", "b"}, "no"));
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

TEST_CASE("printable escapes further code points on request") {
  CHECK(printable("a\xe2\x80\xa8é", [](char32_t code) { return code == 0x2028; }) == "a\\u2028é");
  CHECK(display_width("e\xcc\x81🚀") == 3);
}

TEST_CASE("bytes count as UTF-8 exactly as far as iconv reads them") {
  const std::string alphabet =
      "a\x1b\x7f\x80\x8f\x90\x9f\xa0\xbf\xc0\xc2\xe0\xed\xef\xf0\xf4\xf5\xff";
  const std::shared_ptr<void> decoder(iconv_open("UTF-32LE", "UTF-8"), iconv_close);
  std::mt19937 random(3);
  for (int round = 0; round < 20'000; ++round) {
    std::string text(random() % 6, ' ');
    std::ranges::generate(text, [&] { return alphabet[random() % alphabet.size()]; });
    std::string decoded(4 * text.size(), ' ');
    char* in = text.data();
    char* out = decoded.data();
    std::size_t unread = text.size();
    std::size_t room = decoded.size();
    iconv(decoder.get(), &in, &unread, &out, &room);
    REQUIRE(utf8_length(text) == text.size() - unread);
    const std::string shown = printable(text);
    REQUIRE(utf8_length(shown) == shown.size());
    REQUIRE(printable(shown) == shown);
  }
}

TEST_CASE("hashes are SHA-256, and fields do not run together") {
  CHECK(sha256("abc") == "ba7816bf8f01cfea414140de5dae2223b00361a396177a9cb410ff61f20015ad");
  CHECK(sha256_of_fields({"ab", "c"}) != sha256_of_fields({"a", "bc"}));
}

TEST_CASE("lists lose their repeats and unwanted items, and keep their order") {
  CHECK(distinct({"b", "", "a", "b"}) == Strings{"b", "a"});
  CHECK(without({"b", "c", "a", "b"}, {"b", "x"}) == Strings{"c", "a"});
  CHECK(split("", ',') == Strings{""});
  CHECK(split(",a,", ',') == Strings{"", "a", ""});
  CHECK(replace_all("aaa", "aa", "aaa") == "aaaa");
  CHECK(replace_all("ab", "", "x") == "ab");
}

} // namespace flagcost::test
