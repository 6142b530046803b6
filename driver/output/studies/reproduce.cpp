#include "output/studies/reproduce.hpp"

#include "base/support/pattern.hpp"
#include "base/support/shell_words.hpp"
#include "output/document/local_paths.hpp"

namespace flagcost::output {
namespace {

// The folders that the study is known to have used, with the one that it was started in first.
Strings own_folders(const Table& table) {
  std::vector<fs::path> folders;
  for (const auto& subtable : table.subtables) {
    folders.push_back(subtable.workload.run.recipe_folder);
    folders.push_back(subtable.workload.source.path.parent_path());
  }
  for (const auto& variant : table.study.variants) {
    folders.push_back(fs::path(variant.prebuilt).parent_path());
  }
  return distinct(
      transformed(filtered(folders, is_local), [](const fs::path& one) { return one.string(); }));
}

// Quotes a word for the shell, with "$PWD" in place of each of these folders, a home or /tmp.
std::string portable_word(const std::string& word, const Strings& folders) {
  const auto length_at = [&](std::string_view text) -> std::size_t {
    static const Pattern common(R"(^(/home/[\w.-]+|/root|/tmp|/var/tmp))");
    static const Pattern goes_on(R"(^[\w.-])");
    Strings all = folders;
    all.emplace_back(common.find(text, 0).value_or(""));
    const auto found = std::ranges::find_if(all, [&](const std::string& folder) {
      return text.starts_with(folder) && !goes_on.find(text.substr(folder.size()), 0);
    });
    return found == all.end() ? 0 : found->size();
  };
  std::string quoted;
  for (bool is_folder = false; const auto& piece : cut_at_paths(word, length_at)) {
    if (std::exchange(is_folder, !is_folder)) {
      quoted += "\"$PWD\"";
    } else if (!piece.empty() || word.empty()) {
      quoted += quote_word(piece);
    }
  }
  return quoted;
}

// Each --resume has added its options to the command, and the last of a kind holds.
Strings without_replaced_options(const Strings& words) {
  Strings kept;
  for (const std::string& word : words) {
    const std::string option = split(word, '=').front();
    if (contains(Strings{"--max-time", "--precision", "--runs", "--timeout", "--core", "--format"},
                 option)) {
      kept = without_options(kept, {option});
    }
    kept.push_back(word);
  }
  return kept;
}

// A single result file needs no name. Several keep theirs, for the command that compares them.
Strings without_local_options(const Strings& words, bool keeps_file) {
  Strings dropped{"--cache", "--cpu", "-j", "--jobs"};
  append(dropped, keeps_file ? Strings() : Strings{"-o", "--output"});
  return without(without_options(without_replaced_options(words), dropped),
                 {"--resume", "--detach"});
}

} // namespace

std::string without_advice(std::string text) {
  static const Pattern advice(
      R"((?:; |(?<=\.) )(?:see /.*|(?:(?!; |\. ).)*?(?<![\w'-])--(?:ablate|all-sites|cache|check|)"
      R"(cpus?|install|layouts|max-time|method|no-check|no-watch|prebuilt|precision|rebuild|resume|)"
      R"(rows|runs|setup|source|suite|timeout|train)(?![\w-]).*?(?=; |\. |\.?$)))");
  while (const auto found = advice.find(text, 0)) {
    const auto start = static_cast<std::size_t>(found->data() - text.data());
    const bool is_sentence = found->front() == ' ';
    text.erase(start, found->size());
    text.erase(start, is_sentence && text[start] == '.' ? 1 : 0);
  }
  return text;
}

std::string for_posting(const std::string& text) {
  return without_local_paths(without_advice(text));
}

Strings commands_for(const Table& table) {
  auto stored = transformed(table.result_sets, &ResultSet::command_line);
  stored.push_back(table.command_line);
  const Strings folders = own_folders(table);
  Strings commands;
  for (const Strings& words : stored) {
    const Strings portable =
        transformed(without_local_options(words, !table.command_line.empty()),
                    [&](const std::string& word) { return portable_word(word, folders); });
    if (!portable.empty()) {
      append_new(commands, {"flagcost " + join(portable, " ")});
    }
  }
  return commands;
}

std::string needed_files(const Table& table) {
  Strings inputs;
  for (const auto& subtable : table.subtables) {
    for (const auto& build : subtable.builds) {
      append_new(inputs, build.record.inputs);
    }
  }
  return inputs.empty() ? "" : "The runs read " + join(inputs, ", ") + ".";
}

} // namespace flagcost::output
