#include "base/support/pattern.hpp"

#include "base/support/error.hpp"
#include "base/support/progress.hpp"

#define PCRE2_CODE_UNIT_WIDTH 8
#include <pcre2.h>

#include <array>

namespace flagcost {
namespace {

std::string pcre2_message(int code) {
  std::array<PCRE2_UCHAR, 256> message{};
  pcre2_get_error_message(code, message.data(), message.size());
  return reinterpret_cast<const char*>(message.data());
}

// What a search needs beside its pattern. Each thread has one.
struct Searcher {
  static constexpr std::uint32_t most_groups = 16;
  std::shared_ptr<pcre2_match_data> match{pcre2_match_data_create(most_groups, nullptr),
                                          pcre2_match_data_free};
  std::shared_ptr<pcre2_jit_stack> stack{pcre2_jit_stack_create(1U << 15U, 1U << 26U, nullptr),
                                         pcre2_jit_stack_free};
  std::shared_ptr<pcre2_match_context> limits{pcre2_match_context_create(nullptr),
                                              pcre2_match_context_free};

  Searcher() {
    pcre2_jit_stack_assign(limits.get(), nullptr, stack.get());
    pcre2_set_match_limit(limits.get(), 200'000'000); // steps, which take about a second
  }
};

} // namespace

Pattern::Pattern(const std::string& expression) : _expression(expression) {
  constexpr std::uint32_t as_in_ecmascript =
      PCRE2_ALT_BSUX | PCRE2_ALLOW_EMPTY_CLASS | PCRE2_DOLLAR_ENDONLY;
  int error = 0;
  PCRE2_SIZE offset = 0;
  _code.reset(pcre2_compile(reinterpret_cast<PCRE2_SPTR>(expression.data()), expression.size(),
                            as_in_ecmascript | PCRE2_NEVER_UTF | PCRE2_USE_OFFSET_LIMIT, &error,
                            &offset, nullptr),
              pcre2_code_free);
  if (!_code) {
    fail("'{}' is not a regular expression: {}", expression, pcre2_message(error));
  }
  pcre2_jit_compile(_code.get(), PCRE2_JIT_COMPLETE);
}

std::size_t Pattern::groups() const {
  std::uint32_t count = 0;
  pcre2_pattern_info(_code.get(), PCRE2_INFO_CAPTURECOUNT, &count);
  return count;
}

// PCRE2 limits its steps only for each place at which a match may start. So a long line is searched
// in stretches of growing length, with a look at the clock between them.
std::optional<std::string_view> Pattern::find(std::string_view line, std::size_t group) const {
  constexpr double most_seconds = 2;
  thread_local const Searcher searcher;
  const Stopwatch clock;
  line = line.data() ? line : "";
  int result = PCRE2_ERROR_NOMATCH;
  for (std::size_t start = 0, end = 0; result == PCRE2_ERROR_NOMATCH && start <= line.size();
       start = end + 1) {
    end = 2 * start + 255;
    pcre2_set_offset_limit(searcher.limits.get(), std::min(end, line.size()));
    result = start > 0 && clock.seconds() > most_seconds
                 ? PCRE2_ERROR_MATCHLIMIT
                 : pcre2_match(_code.get(), reinterpret_cast<PCRE2_SPTR>(line.data()), line.size(),
                               start, 0, searcher.match.get(), searcher.limits.get());
  }
  if (result < 0 && result != PCRE2_ERROR_NOMATCH) {
    fail("the pattern '{}' needs too much backtracking on a line of {} bytes ({}); start it with ^ "
         "or a fixed word, and repeat no group that has a repeat itself",
         _expression, line.size(), pcre2_message(result));
  }
  const PCRE2_SIZE* ends = pcre2_get_ovector_pointer(searcher.match.get()) + 2 * group;
  if (result < 0 || group > groups() || group >= Searcher::most_groups || ends[0] == PCRE2_UNSET) {
    return std::nullopt;
  }
  return line.substr(ends[0], ends[1] - ends[0]);
}

} // namespace flagcost
