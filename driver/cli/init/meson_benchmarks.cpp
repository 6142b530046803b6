#include "cli/init/meson_benchmarks.hpp"

#include "base/support/shell_words.hpp"

#include <nlohmann/json.hpp>

namespace flagcost::init {
namespace {

// Quotes a word for the shell, with "$BUILD" in place of the tree.
std::string relocated(std::string_view word, const fs::path& tree) {
  const std::size_t at = word.find(tree.native());
  if (at == std::string_view::npos) {
    return quote_word(word);
  }
  const std::string_view rest = word.substr(at + tree.native().size());
  return (at == 0 ? "" : quote_word(word.substr(0, at))) + R"("$BUILD")" +
         (rest.empty() ? "" : relocated(rest, tree));
}

// Meson itself stays out of the run, whose time would otherwise include the start of Python.
Benchmark benchmark_of(const nlohmann::json& entry, const fs::path& build_folder,
                       const fs::path& tree) {
  Strings words;
  for (const auto& [name, value] : entry.at("env").get<std::map<std::string, std::string>>()) {
    words.push_back(name + "=" + relocated(value, tree));
  }
  for (const auto& word : entry.at("cmd").get<Strings>()) {
    words.push_back(relocated(word, tree));
  }
  const nlohmann::json& folder = entry.at("workdir");
  return {entry.at("name"),
          fmt::format(
              "cd {}\n{}",
              relocated(folder.is_null() ? build_folder.string() : folder.get<std::string>(), tree),
              join(words, " "))};
}

} // namespace

std::vector<Benchmark> meson_benchmarks_in(const fs::path& tree) {
  for (const auto& file : files_below(tree)) {
    if (file.filename() != "intro-benchmarks.json") {
      continue;
    }
    try {
      return transformed(nlohmann::json::parse(read_file(file)), [&](const nlohmann::json& entry) {
        return benchmark_of(entry, file.parent_path().parent_path(), tree);
      });
    } catch (const nlohmann::json::exception& error) {
      fail("cannot read Meson's list of benchmarks, {}: {}; name the command to measure with --run",
           file.string(), error.what());
    }
  }
  return {};
}

} // namespace flagcost::init
