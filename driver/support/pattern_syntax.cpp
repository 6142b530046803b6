#include "support/pattern_syntax.hpp"

#include "support/text.hpp"

#include <bitset>
#include <charconv>
#include <regex>
#include <set>

namespace flagcost {
namespace {

using ByteSet = std::bitset<256>;

// Only looks up names such as `alpha` in [[:alpha:]] and `hyphen` in [[.hyphen.]].
using CharacterNames = std::regex_traits<char>;

template <typename Predicate>
ByteSet bytes_where(Predicate is_member) {
  ByteSet set;
  for (std::size_t byte = 0; byte < set.size(); ++byte) {
    set[byte] = is_member(static_cast<char>(byte));
  }
  return set;
}

// The engines disagree on nearly every short form, so a set is written byte by byte.
std::string spelled_out(const ByteSet& set) {
  std::string members;
  for (std::size_t byte = 0; byte < set.size(); ++byte) {
    members += set[byte] ? fmt::format("\\x{:02x}", byte) : "";
  }
  return set.none() ? R"([^\x00-\xff])" : "[" + members + "]";
}

// A character, or a class of characters.
struct Characters {
  ByteSet set;
  std::optional<char> single; // only a single character can be an end of a range
};

Characters one_character(char c) {
  return {ByteSet().set(static_cast<unsigned char>(c)), c};
}

// A translated part of the expression.
struct Piece {
  std::string text;
  bool can_be_empty = false;
};

class Translator {
public:
  explicit Translator(std::string_view expression) : _expression(expression), _rest(expression) {}

  TranslatedPattern translate() {
    _result.text = alternatives().text;
    require(_rest.empty(), "a ')' closes no group");
    return _result;
  }

private:
  void require(bool condition, std::string_view otherwise) const {
    if (!condition) {
      fail("'{}' is not a regular expression: {}", _expression, otherwise);
    }
  }

  bool accept(std::string_view text) {
    const bool found = _rest.starts_with(text);
    _rest.remove_prefix(found ? text.size() : 0);
    return found;
  }

  std::string_view take(std::size_t size) {
    require(size <= _rest.size(), "it ends inside brackets or an escape");
    return std::exchange(_rest, _rest.substr(size)).substr(0, size);
  }

  bool next_is_one_of(std::string_view characters, std::size_t ahead = 0) const {
    return ahead < _rest.size() && contains(characters, _rest.substr(ahead, 1));
  }

  unsigned number(std::string_view digits, int base) const {
    unsigned value = 0;
    const auto [end, error] = std::from_chars(digits.begin(), digits.end(), value, base);
    require(error == std::errc() && end == digits.end(),
            R"(a count such as {2} or an escape such as \x41 lacks its digits)");
    return value;
  }

  unsigned decimal() {
    return number(take(std::min(_rest.find_first_not_of("0123456789"), _rest.size())), 10);
  }

  Piece alternatives() {
    Piece all;
    for (;;) {
      bool can_be_empty = true;
      while (!_rest.empty() && !next_is_one_of("|)")) {
        const Piece next = term();
        all.text += next.text;
        can_be_empty = can_be_empty && next.can_be_empty;
      }
      all.can_be_empty = all.can_be_empty || can_be_empty;
      if (!accept("|")) {
        return all;
      }
      // The empty group keeps RE2 from merging alternatives, which its release 2022-06-01 does
      // wrongly: it misses a match of `a|[aA]`, and of alternatives that share a byte above 127.
      all.text += "|(?:)";
    }
  }

  Piece term() {
    for (const auto& [written, translated] :
         {std::pair{"^", "\\A"}, {"$", "\\z"}, {"\\b", "\\b"}, {"\\B", "\\B"}}) {
      if (accept(written)) {
        return {translated, true};
      }
    }
    for (const char* look_ahead : {"(?=", "(?!"}) {
      if (accept(look_ahead)) {
        return {group(look_ahead).text, true};
      }
    }
    Piece piece = atom();
    for (bool first = true; next_is_one_of("*+?{"); first = false) {
      // The parentheses keep PCRE2 from reading `a*+` as one, possessive quantifier.
      piece = repeated(first ? piece : Piece{"(?:" + piece.text + ")", piece.can_be_empty});
    }
    return piece;
  }

  Piece repeated(const Piece& piece) {
    std::string quantifier(take(1));
    unsigned least = quantifier == "+" ? 1 : 0;
    if (quantifier == "{") {
      least = decimal();
      quantifier += std::to_string(least) + (accept(",") ? "," : "");
      quantifier += next_is_one_of("}") ? "}" : std::to_string(decimal()) + "}";
      require(accept("}"), "a '{' is never closed");
    }
    _result.repeats_empty_match |= piece.can_be_empty && quantifier != "?";
    return {piece.text + quantifier + (accept("?") ? "?" : ""), piece.can_be_empty || least == 0};
  }

  Piece group(const std::string& opening) {
    constexpr int deepest = 200;
    require(++_depth <= deepest, "its groups are nested too deeply");
    const Piece inner = alternatives();
    require(accept(")"), "a '(' is never closed");
    --_depth;
    return {opening + inner.text + ")", inner.can_be_empty};
  }

  Piece atom() {
    require(!next_is_one_of("*+?{"), "a '*', '+', '?' or '{' has nothing before it to repeat");
    if (accept("(?:")) {
      return group("(?:");
    }
    require(!accept("(?"), "only ':', '=' or '!' can follow '(?'");
    if (accept("(")) {
      const std::size_t index = ++_result.groups;
      Piece piece = group("(");
      _closed_groups.insert(index);
      return piece;
    }
    if (next_is_one_of("123456789", 1) && accept("\\")) {
      const unsigned index = decimal();
      require(_closed_groups.contains(index), "a back-reference names no earlier group");
      return {fmt::format("\\g{{{}}}", index), true};
    }
    if (accept(".")) {
      return {"[^\\n\\r]"};
    }
    return {spelled_out(accept("[") ? brackets() : character().set)};
  }

  ByteSet named_class(std::string_view name) const {
    const auto mask = _names.lookup_classname(name.begin(), name.end());
    require(mask != CharacterNames::char_class_type(),
            "a class like [:digit:] has an unknown name");
    return bytes_where([&](char c) { return _names.isctype(c, mask); });
  }

  Characters character() {
    if (!accept("\\")) {
      return one_character(take(1)[0]);
    }
    const std::string_view letter = take(1);
    require(!contains("123456789B", letter), "this escape cannot stand inside brackets");
    if (contains("dswDSW", letter)) {
      return {contains("dsw", letter) ? named_class(letter) : ~named_class(letter)};
    }
    // libstdc++ keeps only the low byte of \uXXXX, and reads \cX as a plain X.
    if (contains("xu", letter)) {
      return one_character(static_cast<char>(number(take(letter == "x" ? 2 : 4), 16)));
    }
    if (letter == "c") {
      return one_character(take(1)[0]);
    }
    const auto control = std::string_view("0bfnrtv").find(letter);
    return one_character(control == std::string_view::npos ? letter[0] : "\0\b\f\n\r\t\v"[control]);
  }

  Characters bracket_member() {
    if (!next_is_one_of(":.=", 1) || !accept("[")) {
      return character();
    }
    const std::string kind(take(1));
    const std::string_view name = take(_rest.find(kind + "]"));
    take(2);
    if (kind == ":") {
      return {named_class(name)};
    }
    const std::string named = _names.lookup_collatename(name.begin(), name.end());
    require(named.size() == 1, "a character like [.hyphen.] has an unknown name");
    if (kind == ".") {
      return one_character(named[0]);
    }
    return {bytes_where([&](char c) { return lower_case({&c, 1}) == lower_case(named); })};
  }

  ByteSet brackets() {
    const bool negated = accept("^");
    ByteSet set;
    while (!accept("]")) {
      const Characters first = bracket_member();
      set |= first.set;
      if (!_rest.starts_with("-]") && accept("-")) {
        const Characters last = bracket_member();
        require(first.single && last.single && first.single <= last.single,
                "a range must run from one character to a later one");
        set |= bytes_where([&](char c) { return c >= first.single && c <= last.single; });
      }
    }
    return negated ? ~set : set;
  }

  std::string_view _expression;
  std::string_view _rest; // what has not been read yet
  CharacterNames _names;
  std::set<std::size_t> _closed_groups;
  int _depth = 0;
  TranslatedPattern _result;
};

} // namespace

TranslatedPattern translate_pattern(std::string_view expression) {
  return Translator(expression).translate();
}

} // namespace flagcost
