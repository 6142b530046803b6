#include "report/reproduce.hpp"

#include "support/pattern.hpp"
#include "support/shell_words.hpp"
#include "support/terminal.hpp"

namespace flagcost::report {
namespace {

bool is_local(const fs::path& path) {
  static const Pattern system_folder(R"(^/(usr|s?bin|lib\w*|etc|dev|proc|sys)(/|$))");
  return path.is_absolute() && path.has_relative_path() && !system_folder.find(path.native(), 0);
}

std::string last_name(const fs::path& path) {
  return (path / "").lexically_normal().parent_path().filename().string();
}

// Replaces each local path in free text by what `replace` makes of it. A path has at least two
// names, and follows a space, a quote, a separator or an option such as -I.
std::string replace_local_paths(std::string_view text,
                                const std::function<std::string(const fs::path&)>& replace) {
  static const Pattern path(R"((?:^|[\s'"=,;:(<>@]|(?:^|\s)-\w)((?:/[^\s/'"`,;:()<>|&]+){2,}))");
  std::string result;
  while (const auto found = contains(text, "/") ? path.find(text, 1) : std::nullopt) {
    result.append(text.begin(), found->begin());
    result += is_local(*found) ? replace(*found) : std::string(*found);
    text = {found->end(), text.end()};
  }
  return result.append(text);
}

// Rewrites one stored command for a stranger.
class PortableCommand {
public:
  // A single result file needs no name. Several keep theirs, for the command that compares them.
  PortableCommand(const Table& table, const Strings& words) : _table(table) {
    Strings dropped{"--cache", "--cpu", "-j", "--jobs"};
    if (table.command_line.empty()) {
      append(dropped, {"-o", "--output"});
    }
    for (std::size_t at = 0; at < words.size(); ++at) {
      const std::string& word = words[at];
      const bool is_long = word.starts_with("--");
      const std::string option = word.substr(0, is_long ? word.find('=') : 2);
      if (contains(dropped, option)) {
        at += word == option ? 1 : 0; // the next word is its value
      } else if (word != "--resume" && word != "--detach") {
        add(word, at > 0 && !is_long ? words[at - 1] : option);
      }
    }
  }

  std::string text() const { return "flagcost " + quote_words(_words); }
  const Strings& needed_files() const { return _needed; }

private:
  void add(const std::string& word, const std::string& option) {
    if (contains(Strings{"--build", "--run", "--test-command"}, option)) {
      _words.push_back(replace_local_paths(word, [&](auto& path) { return in_script(path); }));
      return;
    }
    // The whole word, or its part after NAME=, may be a path with any characters.
    const std::size_t start = word.starts_with('/') ? 0 : word.find('=') + 1;
    const bool is_result =
        _words.empty() || _words.front() == "report" || option == "-o" || option == "--output";
    if (const fs::path path = word.substr(start); is_local(path)) {
      _words.push_back(word.substr(0, start) + "./" + (is_result ? last_name(path) : need(path)));
    } else {
      _words.push_back(replace_local_paths(word, [&](auto& one) { return need(one); }));
    }
  }

  // Scripts run in a copy of the source, and find the user's own folder in $RECIPE_FOLDER.
  std::string in_script(const fs::path& path) {
    for (const auto& section : _table.sections) {
      const Workload& workload = section.workload;
      if (workload.run.in_build_folder && !workload.source.path.empty() &&
          is_within(path, workload.source.path.lexically_normal())) {
        return "./" + path.lexically_relative(workload.source.path.lexically_normal()).string();
      }
    }
    return "$RECIPE_FOLDER/" + need(path);
  }

  std::string need(const fs::path& path) {
    append_new(_needed, {last_name(path)});
    return last_name(path);
  }

  const Table& _table;
  Strings _words;
  Strings _needed;
};

} // namespace

Strings commands_for(const Table& table) {
  auto stored = transformed(table.result_sets, &ResultSet::command_line);
  stored.push_back(table.command_line);
  Strings commands;
  Strings needed;
  for (const Strings& words : stored) {
    if (!words.empty()) {
      const PortableCommand command(table, words);
      append_new(commands, {command.text()});
      append_new(needed, command.needed_files());
    }
  }
  if (!needed.empty()) {
    commands.insert(commands.begin(), "# In a folder with: " + printable(join(needed, ", ")));
  }
  return commands;
}

std::string without_local_paths(std::string_view text) {
  return replace_local_paths(text, [](const fs::path& path) { return "…/" + last_name(path); });
}

} // namespace flagcost::report
