#include "measure/suites/script.hpp"

#include "base/support/pattern.hpp"
#include "base/support/shell_words.hpp"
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

// Turns the words of `cargo bench` into commands for the build's programs that use Criterion.
Strings commands_for_cargo_bench(const Strings& words, const fs::path& tree,
                                 const std::vector<fs::path>& built) {
  const auto dashes = std::ranges::find(words, "--");
  Strings targets;
  Strings arguments(dashes == words.end() ? dashes : dashes + 1, words.end());
  for (auto word = words.begin() + 2; word < dashes; ++word) {
    if (word[-1] == "--bench" || word->starts_with("--bench=")) {
      targets.push_back(replace_all(replace_all(*word, "--bench=", ""), "-", "_"));
    } else if (!word->starts_with('-') && !word[-1].starts_with('-')) {
      arguments.push_back(*word);
    }
  }
  Strings commands;
  for (const fs::path& file : built) {
    const std::string name = file.filename();
    if (file.parent_path().filename() == "deps" &&
        (targets.empty() || contains(targets, name.substr(0, name.rfind('-')))) &&
        kind_of_file(file) == FileKind::program && harness_of(file) == &criterion) {
      commands.push_back(fmt::format(R"("$BUILD"/{} {})",
                                     quote_word(file.lexically_relative(tree).string()),
                                     join(arguments, " ")));
    }
  }
  return commands;
}

// Cargo would give Criterion's options to other targets too, and might compile again without the
// flags.
std::string without_cargo_bench(const std::string& script, const fs::path& tree,
                                const std::vector<fs::path>& built) {
  std::string text = script;
  const std::vector<Pipeline> pipelines = pipelines_of(script);
  for (const Pipeline& pipeline : std::views::reverse(pipelines)) {
    const auto program = std::ranges::find_if_not(pipeline.words, only_starts_another);
    const Strings words(program, pipeline.words.end());
    if (words.size() < 2 || words[0] != "cargo" || words[1] != "bench") {
      continue;
    }
    const std::string start = join({pipeline.words.begin(), program}, " ") + " ";
    if (const Strings commands = commands_for_cargo_bench(words, tree, built); !commands.empty()) {
      text.replace(
          pipeline.start, pipeline.end - pipeline.start,
          join(transformed(commands, [&](auto& command) { return start + command; }), " && "));
    }
  }
  return text;
}

} // namespace

Script::Script(const Workload& workload, const fs::path& tree) {
  const std::vector<fs::path> built = files_below(tree);
  _text = without_cargo_bench(workload.run.script, tree, built);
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
