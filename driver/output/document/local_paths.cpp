#include "output/document/local_paths.hpp"

#include "base/support/pattern.hpp"

namespace flagcost::output {

bool is_local(const fs::path& path) {
  static const Pattern system_folder(R"(^/(usr|s?bin|lib\w*|etc|dev|proc|sys)(/|$))");
  return path.is_absolute() && path.has_relative_path() && !system_folder.find(path.native(), 0);
}

Strings cut_at_paths(std::string_view text,
                     const std::function<std::size_t(std::string_view)>& length_at) {
  // A path follows a separator, and then perhaps a quote, an option such as -I, or a URL's slashes.
  static const Pattern lead(R"((?:^|[\s=,;:(<>@|])['"]?(?:-[\w-]*|//)?$)");
  static const Pattern ends_template(R"(\w<.*>$)"); // as in the benchmark Sort<int>/8/real_time
  Strings pieces;
  std::size_t done = 0;
  for (std::size_t at = text.find('/'); at != std::string_view::npos;
       at = text.find('/', std::max(at + 1, done))) {
    const std::size_t length = length_at(text.substr(at));
    if (length > 0 && lead.find(text.substr(0, at), 0) &&
        !ends_template.find(text.substr(0, at), 0)) {
      pieces.emplace_back(text.substr(done, at - done));
      pieces.emplace_back(text.substr(at, length));
      done = at + length;
    }
  }
  pieces.emplace_back(text.substr(done));
  return pieces;
}

std::string without_local_paths(std::string_view text) {
  const auto length_at = [](std::string_view rest) {
    static const Pattern folders(R"(^(?:/[^\s/'"`,;:()<>|&]+)+/)");
    const std::string_view found = folders.find(rest, 0).value_or("");
    return is_local(found) ? found.size() : 0;
  };
  std::string result;
  for (bool is_folder = false; const auto& piece : cut_at_paths(text, length_at)) {
    result += std::exchange(is_folder, !is_folder) ? "…/" : piece;
  }
  return result;
}

} // namespace flagcost::output
