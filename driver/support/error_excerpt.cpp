#include "support/process.hpp"

namespace flagcost {

std::string error_excerpt(std::string_view output) {
  constexpr std::size_t longest = 300;
  const Strings all = filtered(lines(output), [](const auto& line) { return !trim(line).empty(); });
  if (all.empty()) {
    return "";
  }
  for (const std::string_view sign :
       {"undefined reference", "cannot find", "ld: warning", "error:", "Error:", "CMake Error",
        "not found", "E: ", "No such file", "***"}) {
    const auto found = std::ranges::find_if(all, [&](auto& line) { return contains(line, sign); });
    if (found != all.end()) {
      const bool continues = found->ends_with(':') && found + 1 != all.end();
      return (std::string(trim(*found)) + (continues ? " " + std::string(trim(found[1])) : ""))
          .substr(0, longest);
    }
  }
  return std::string(trim(all.back()).substr(0, longest));
}

} // namespace flagcost
