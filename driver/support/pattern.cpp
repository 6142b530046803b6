#include "support/pattern.hpp"

#include "support/error.hpp"
#include "support/pattern_syntax.hpp"

#define PCRE2_CODE_UNIT_WIDTH 8
#include <pcre2.h>
#include <re2/re2.h>

#include <array>
#include <vector>

namespace flagcost {
namespace {

std::string pcre2_message(int code) {
  std::array<PCRE2_UCHAR, 256> message{};
  pcre2_get_error_message(code, message.data(), message.size());
  return reinterpret_cast<const char*>(message.data());
}

} // namespace

// RE2 searches in linear time, and so it gets every expression that it can take. PCRE2 gets the
// rest. It backtracks on the heap and within limits, so that no line can overflow the stack.
struct Pattern::Compiled {
  std::string expression;
  TranslatedPattern translated = translate_pattern(expression);
  std::optional<RE2> re2;
  std::shared_ptr<pcre2_code> pcre2;

  explicit Compiled(std::string written) : expression(std::move(written)) {
    RE2::Options options(RE2::Latin1); // every byte is one character
    options.set_log_errors(false);
    if (!translated.repeats_empty_match && re2.emplace(translated.text, options).ok()) {
      return;
    }
    // PCRE2 starts its count of steps anew at every position in the line, unless the expression
    // itself skips to the start of the match.
    const std::string text = "(?s:.*?)\\K(?:" + translated.text + ")";
    int error = 0;
    PCRE2_SIZE offset = 0;
    pcre2.reset(pcre2_compile(reinterpret_cast<PCRE2_SPTR>(text.data()), text.size(),
                              PCRE2_ANCHORED | PCRE2_NO_AUTO_POSSESS, &error, &offset, nullptr),
                pcre2_code_free);
    if (!pcre2) {
      fail("'{}' is not a regular expression: {}", expression, pcre2_message(error));
    }
  }

  std::optional<std::string_view> find_with_re2(std::string_view line, std::size_t group) const {
    std::vector<re2::StringPiece> found(group + 1);
    if (!re2->Match({line.data(), line.size()}, 0, line.size(), RE2::UNANCHORED, found.data(),
                    static_cast<int>(found.size())) ||
        !found[group].data()) {
      return std::nullopt;
    }
    return std::string_view(found[group].data(), found[group].size());
  }

  std::optional<std::string_view> find_with_pcre2(std::string_view line, std::size_t group) const {
    const std::shared_ptr<pcre2_match_data> match(
        pcre2_match_data_create_from_pattern(pcre2.get(), nullptr), pcre2_match_data_free);
    const std::shared_ptr<pcre2_match_context> limits(pcre2_match_context_create(nullptr),
                                                      pcre2_match_context_free);
    pcre2_set_match_limit(limits.get(), 100'000'000); // steps, which take a second or two
    pcre2_set_heap_limit(limits.get(), 256 * 1024);   // KiB
    const int result = pcre2_match(pcre2.get(), reinterpret_cast<PCRE2_SPTR>(line.data()),
                                   line.size(), 0, 0, match.get(), limits.get());
    if (result == PCRE2_ERROR_NOMATCH) {
      return std::nullopt;
    }
    if (result < 0) {
      fail("the pattern '{}' needs too much backtracking on a line of {} bytes ({}); write it "
           "without back-references, look-aheads and repeats of what can be empty",
           expression, line.size(), pcre2_message(result));
    }
    const PCRE2_SIZE* ends = pcre2_get_ovector_pointer(match.get()) + 2 * group;
    if (group > translated.groups || ends[0] == PCRE2_UNSET) {
      return std::nullopt;
    }
    return line.substr(ends[0], ends[1] - ends[0]);
  }
};

Pattern::Pattern(const std::string& expression)
    : _compiled(std::make_shared<const Compiled>(expression)) {}

std::size_t Pattern::groups() const {
  return _compiled->translated.groups;
}

std::optional<std::string_view> Pattern::find(std::string_view line, std::size_t group) const {
  line = line.data() ? line : ""; // RE2 marks a group that did not match with a null pointer
  return _compiled->pcre2 ? _compiled->find_with_pcre2(line, group)
                          : _compiled->find_with_re2(line, group);
}

} // namespace flagcost
