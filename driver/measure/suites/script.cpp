#include "measure/suites/script.hpp"

#include "base/support/pattern.hpp"
#include "measure/suites/pipelines.hpp"

namespace flagcost::suites {
namespace {

// Whether a word can stand before the program that a command is really about.
bool only_starts_another(const std::string& word) {
  static const Pattern starter(
      R"re(^(\w+=.*|-.*|\d[\w,.-]*|(.*/)?(exec|time|env|nice|taskset|numactl|)re"
      R"re(setarch|stdbuf|timeout|x86_64|(python|pypy)[\d.]*)"?)$)re");
  return starter.find(word, 0).has_value();
}

// Returns the files that a word may name. Its folder may depend on variables or on an earlier `cd`,
// and libtool keeps the real program in another, so any file of the build with that name will do.
std::vector<fs::path> files_named(const std::string& word, const Workload& workload,
                                  const std::vector<fs::path>& built) {
  std::string plain = replace_all(word, "$RECIPE_FOLDER", workload.run.recipe_folder.string());
  std::erase_if(plain, [](char letter) { return contains("\"'\\", {&letter, 1}); });
  const fs::path path = plain;
  std::vector<fs::path> files =
      filtered(built, [&](const fs::path& file) { return file.filename() == path.filename(); });
  std::error_code unreadable;
  if (const fs::path own = workload.run.folder / path;
      own.is_absolute() && fs::is_regular_file(own, unreadable)) {
    files.push_back(own);
  }
  return files;
}

} // namespace

Script::Script(const Workload& workload, const fs::path& tree) : _text(workload.run.script) {
  const std::vector<fs::path> built = files_below(tree);
  std::optional<Suite> last;
  for (const auto& [words, start, end, is_in_loop] : pipelines_of(_text)) {
    const auto program = std::ranges::find_if_not(words, only_starts_another);
    if (program == words.end()) {
      continue;
    }
    last = {
        nullptr, {join({words.begin(), program + 1}, " "), {program + 1, words.end()}}, start, end};
    const std::vector<fs::path> files = files_named(*program, workload, built);
    for (const fs::path& file : files) {
      last->harness = last->harness ? last->harness : harness_of(file);
    }
    const bool is_built = std::ranges::any_of(files, [&](const fs::path& file) {
      return is_within(file, tree) && kind_of_file(file) == FileKind::program;
    });
    if (last->harness) {
      _suites.push_back(*last);
    }
    if (last->harness && is_in_loop) {
      _objection = "it starts a suite in a loop, of which only the last pass would count; start it "
                   "once, with a recipe's 'parameters' for the values";
    } else if (!last->harness && is_built && workload.suite == HarnessId::automatic) {
      _objection = fmt::format("it starts {} beside a suite, and only the suite would be timed; "
                               "move that to --setup, or choose with --suite",
                               *program);
    }
  }
  if (workload.suite != HarnessId::automatic) {
    if (_suites.empty() && last) {
      last->call.is_of_script = true;
      _suites.push_back(*last);
    }
    for (Suite& suite : _suites) {
      suite.harness = &harness_with(workload.suite);
    }
  }
}

std::string Script::with_command(const Suite& suite, const std::string& command) const {
  std::string text = _text;
  for (const Suite& one : std::views::reverse(_suites)) {
    text.replace(one.start, one.end - one.start, one.start == suite.start ? command : ":");
  }
  return text;
}

} // namespace flagcost::suites
