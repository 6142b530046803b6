
#include "base/support/process.hpp"

namespace flagcost {

std::string error_excerpt(std::string_view output) {
  constexpr std::size_t longest = 300;
  const Strings all = filtered(lines(output), [](const auto& line) {
    return !trim(line).empty() && !line.starts_with("***WARNING***");
  });
  if (all.empty()) {
    return "";
  }
  const auto excerpt_at = [&](Strings::const_iterator line) {
    const bool continues = line->ends_with(':') && line + 1 != all.end();
    return (std::string(trim(*line)) + (continues ? " " + std::string(trim(line[1])) : ""))
        .substr(0, longest);
  };
  // GNU ld does not call its errors that, and the compiler then says only that the link failed.
  const auto is_linker_error = [](const std::string& line) {
    const std::string tool = fs::path(line.substr(0, line.find(": "))).stem().string();
    return (tool == "ld" || tool.ends_with("-ld")) && !contains(line, "warning: ") &&
           !contains(line, "NOTE: ") && !contains(line, "in function");
  };
  if (const auto found = std::ranges::find_if(all, is_linker_error);
      found != all.end() && !contains(output, "undefined reference")) {
    return excerpt_at(found);
  }
  for (const std::string_view sign :
       {"undefined reference", "cannot be dlopen()ed", "cannot find", "ld: warning", "Assertion ",
        " panicked at ", "Unknown command line", "error:", "Error:", "CMake Error", "not found",
        "E: ", "No such file", "***"}) {
    const auto found = std::ranges::find_if(all, [&](auto& line) { return contains(line, sign); });
    if (found != all.end()) {
      return excerpt_at(found);
    }
  }
  return std::string(trim(all.back()).substr(0, longest));
}

} // namespace flagcost
