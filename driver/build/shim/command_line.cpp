#include "build/shim/command_line.hpp"

namespace flagcost::shim {
namespace {

InputKind classify_input(const fs::path& file, std::string_view language) {
  if (language == "c" || language == "c++") {
    return InputKind::c_or_cxx;
  }
  if (language != "none") {
    return language.ends_with("-header") ? InputKind::header : InputKind::other_source;
  }
  static const std::vector<std::pair<InputKind, Strings>> extensions = {
      {InputKind::c_or_cxx, {".c", ".cc", ".cp", ".cpp", ".cxx", ".c++", ".C", ".CPP"}},
      {InputKind::other_source, {".s", ".S", ".sx", ".i", ".ii", ".m", ".mm", ".cppm", ".ll"}},
      {InputKind::header, {".h", ".hh", ".hp", ".hpp", ".hxx", ".h++", ".H", ".HPP", ".tcc"}},
      {InputKind::object, {".o", ".a", ".lo", ".obj", ".os"}},
  };
  for (const auto& [kind, list] : extensions) {
    if (contains(list, file.extension().native())) {
      return kind;
    }
  }
  return InputKind::other_file;
}

Argument input_argument(const std::string& word, const std::string& language) {
  const std::string file = word.size() > 1 && word.starts_with('-') ? "./" + word : word;
  return {.words = {file},
          .value = file,
          .purpose = Purpose::input,
          .input = classify_input(file, language),
          .language = language};
}

// The table's obstacle, except for the options whose value decides whether they can be shared.
std::optional<Obstacle> obstacle_of(const Argument& argument, const Option& option) {
  const auto require_all = [&](auto is_plain) {
    const bool plain = std::ranges::all_of(argument.passed_on(), is_plain);
    return plain ? std::nullopt : std::optional(Obstacle::unknown_option);
  };
  if (option.purpose == Purpose::assembler) {
    return require_all(is_plain_assembler_flag);
  }
  if (option.purpose == Purpose::preprocessor_list) {
    return require_all(
        [](std::string_view flag) { return find_option(flag).purpose == Purpose::macro; });
  }
  if (option.name == "-mllvm" && argument.value.starts_with("-x86-")) {
    return std::nullopt;
  }
  return option.obstacle;
}

} // namespace

bool Argument::is_source() const {
  return input == InputKind::c_or_cxx || input == InputKind::other_source ||
         input == InputKind::header;
}

Strings Argument::passed_on() const {
  if (words.size() > 1) {
    return {value};
  }
  const bool has_macros = purpose == Purpose::preprocessor_list;
  return split(has_macros ? replace_all(replace_all(value, "-D,", "-D"), "-U,", "-U") : value, ',');
}

CommandLine::CommandLine(const Strings& words) {
  std::string language = "none";
  bool only_inputs = false;
  for (std::size_t i = 0; i < words.size(); ++i) {
    const std::string& word = words[i];
    if (only_inputs || word == "-" || !word.starts_with('-')) {
      _arguments.push_back(input_argument(word, language));
      continue;
    }
    if (word == "--") { // dropped, so that flags can follow the inputs
      only_inputs = true;
      continue;
    }
    const Option option = find_option(word);
    Argument argument{
        .words = {word}, .value = word.substr(option.name.size()), .purpose = option.purpose};
    if (option.takes_next_word(word)) {
      _lacks_value = ++i == words.size();
      if (!_lacks_value) {
        argument.value = words[i];
        argument.words.push_back(words[i]);
      }
    }
    // -Xpreprocessor -D -Xpreprocessor NAME is one setting.
    if (option.purpose == Purpose::preprocessor_list && i + 2 < words.size() &&
        words[i + 1] == word && (argument.value == "-D" || argument.value == "-U")) {
      i += 2;
      argument.value += words[i];
      append(argument.words, {word, words[i]});
    }
    argument.obstacle = obstacle_of(argument, option);
    if (option.purpose == Purpose::language) {
      language = argument.value;
    }
    _arguments.push_back(std::move(argument));
  }
}

const Argument* CommandLine::last(Purpose purpose) const {
  const auto found =
      std::ranges::find(_arguments.rbegin(), _arguments.rend(), purpose, &Argument::purpose);
  return found == _arguments.rend() ? nullptr : &*found;
}

Action CommandLine::action() const {
  if (_lacks_value || has(Purpose::query)) {
    return Action::query;
  }
  for (const auto& [purpose, action] : {std::pair{Purpose::stop_before_code, Action::preprocess},
                                        {Purpose::stop_at_assembly, Action::compile_to_assembly},
                                        {Purpose::stop_at_object, Action::compile}}) {
    if (has(purpose)) {
      return has(Purpose::input) ? action : Action::query;
    }
  }
  if (passes_to_linker({"--version", "--help"})) {
    return Action::query;
  }
  if (!has(Purpose::input)) {
    // The inputs may all be in -l or -Wl, options.
    const bool links = has(Purpose::library) ||
                       (has(Purpose::linker) &&
                        (has(Purpose::output) || !passes_to_linker({"-v", "-V", "--verbose"})));
    return links ? Action::link : Action::query;
  }
  const bool only_headers = std::ranges::all_of(_arguments, [](const Argument& argument) {
    return argument.purpose != Purpose::input || argument.input == InputKind::header;
  });
  return only_headers ? Action::compile : Action::link;
}

Strings CommandLine::words_without(std::initializer_list<Purpose> purposes) const {
  Strings words;
  for (const auto& argument : _arguments) {
    if (std::ranges::count(purposes, argument.purpose) == 0) {
      append(words, argument.words);
    }
  }
  return words;
}

bool CommandLine::reads_standard_input() const {
  return std::ranges::any_of(_arguments, [](const Argument& argument) {
    return argument.purpose == Purpose::input &&
           (argument.value == "-" || argument.value == "/dev/stdin" ||
            argument.value.starts_with("/dev/fd/"));
  });
}

bool CommandLine::passes_to_linker(const Strings& any_of) const {
  return std::ranges::any_of(_arguments, [&](const Argument& argument) {
    return argument.purpose == Purpose::linker &&
           std::ranges::any_of(argument.passed_on(),
                               [&](const std::string& flag) { return contains(any_of, flag); });
  });
}

bool CommandLine::is_partial_link() const {
  return has(Purpose::relocatable) || passes_to_linker({"-r", "-i", "-Ur", "--relocatable"});
}

Strings CommandLine::sources() const {
  return transformed(filtered(_arguments, &Argument::is_source), &Argument::value);
}

Strings CommandLine::outputs() const {
  if (const Argument* output = last(Purpose::output)) {
    return {output->value};
  }
  if (action() == Action::link) {
    return {"a.out"};
  }
  const char* extension = has(Purpose::stop_at_assembly) ? ".s" : ".o";
  return transformed(filtered(_arguments, &Argument::is_source), [&](const Argument& source) {
    return source.input == InputKind::header ? source.value + ".gch"
                                             : fs::path(source.value).stem().string() + extension;
  });
}

} // namespace flagcost::shim
