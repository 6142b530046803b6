#include "measure/run/colours.hpp"

#include "base/support/pattern.hpp"

namespace flagcost::run {

std::string without_colours(std::string_view text) {
  // A control sequence, a command that ends in BEL or ST, or a short one that picks a character
  // set. A sequence that is cut short counts too.
  static const Pattern sequence(
      R"(^\x1b(\[[0-?]*[ -/]*[@-~]?|\][^\a\x1b\r\n]*(\a|\x1b\\)?|[ -/]*[0-~]?)\x0f?)");
  constexpr std::size_t longest = 4096;
  std::string plain;
  for (auto at = text.find('\x1b'); at != std::string_view::npos; at = text.find('\x1b')) {
    plain += text.substr(0, at);
    const std::string_view code = *sequence.find(text.substr(at, longest), 0);
    const bool moves =
        code.starts_with("\x1b[") && code.find_first_of("CGHf`") != std::string_view::npos;
    if (moves && !plain.empty() && !plain.ends_with('\n') && !plain.ends_with('\r')) {
      plain += ' ';
    }
    text.remove_prefix(at + code.size());
  }
  return plain.append(text);
}

} // namespace flagcost::run
