#include "build/shim/rewrite.hpp"

namespace flagcost::shim {
namespace {

bool sets_fortify(std::string_view flag) {
  return (flag.starts_with("-D") || flag.starts_with("-U")) &&
         flag.substr(2, flag.find('=') - 2) == "_FORTIFY_SOURCE";
}

// Removes the project's own setting of _FORTIFY_SOURCE. The variant's would not win by coming last,
// since -Wp, is read after every -D, and a second definition draws a warning.
Strings without_fortify(const Argument& argument) {
  if (argument.purpose == Purpose::macro && sets_fortify("-D" + argument.value)) {
    return {};
  }
  if (argument.purpose == Purpose::preprocessor_list) {
    Strings flags = argument.passed_on();
    std::erase_if(flags, sets_fortify);
    return flags.empty() ? Strings{} : Strings{"-Wp," + join(flags, ",")};
  }
  return argument.words;
}

// Whether the command yields a program or shared library that our 64-bit objects fit into.
bool takes_objects(const CommandLine& line) {
  const Argument* word_size = line.last(Purpose::word_size);
  return line.action() == Action::link && !line.is_partial_link() &&
         (!word_size || word_size->words.front() == "-m64");
}

bool asks_for_static(const Argument& argument) {
  return argument.words.front() == "-static" || argument.words.front() == "-static-pie";
}

// In a static link, -pie and -no-pie would be ignored or make the program dynamic. Returns the flag
// that replaces both them and the project's own, if the variant has either.
std::string static_kind(const CommandLine& line, const Configuration& configuration) {
  if (!takes_objects(line) || line.has(Purpose::shared) ||
      std::ranges::none_of(line.arguments(), asks_for_static)) {
    return "";
  }
  std::string kind;
  for (const Strings* flags : {&configuration.compile_flags, &configuration.link_flags}) {
    for (const auto& flag : *flags) {
      if (flag == "-pie" || flag == "-no-pie") {
        kind = flag == "-pie" ? "-static-pie" : "-static";
      }
    }
  }
  return kind;
}

// The project's arguments, less those that the variant replaces, and then the link objects.
Strings project_arguments(const CommandLine& line, const Configuration& configuration) {
  const bool owns_fortify = std::ranges::any_of(configuration.compile_flags, [](const auto& flag) {
    return contains(flag, "_FORTIFY_SOURCE") || flag == "-fhardened";
  });
  const bool owns_static = !static_kind(line, configuration).empty();
  Strings words;
  for (const auto& argument : line.arguments()) {
    if (!owns_static || !asks_for_static(argument)) {
      append(words, owns_fortify ? without_fortify(argument) : argument.words);
    }
  }
  if (takes_objects(line) && !configuration.link_objects.empty()) {
    // The project's last -x must not apply to the added objects.
    if (const Argument* language = line.last(Purpose::language);
        language && language->value != "none") {
      append(words, {"-x", "none"});
    }
    append(words, configuration.link_objects);
  }
  return words;
}

// Whether the project compiles this code for a shared library. The last such flag wins.
bool compiles_for_library(const CommandLine& line) {
  bool is_pic = false;
  for (const auto& argument : line.arguments()) {
    const std::string flag = lower_case(argument.words.front());
    if (contains(Strings{"-fpic", "-fpie", "-fno-pic", "-fno-pie"}, flag)) {
      is_pic = flag == "-fpic";
    }
  }
  return is_pic;
}

Strings variant_flags(const CommandLine& line, const Configuration& configuration) {
  Strings flags;
  for (const auto& folder : configuration.build_folders) {
    // The last match wins. Before version 13, gcc tells the assembler of the second option only.
    flags.insert(flags.begin(),
                 {"-ffile-prefix-map=" + folder + "=.", "-fdebug-prefix-map=" + folder + "=."});
  }
  append(flags, configuration.compile_flags);
  if (compiles_for_library(line)) {
    // These are about executables, but coming last they would undo -fPIC.
    flags = without(flags, {"-fPIE", "-fpie", "-fno-PIE", "-fno-pie"});
  }
  if (line.action() != Action::link) {
    return flags;
  }
  append(flags, configuration.link_flags);
  if (line.has(Purpose::shared) || line.is_partial_link()) {
    // Coming last, these would turn the output into an executable.
    std::erase_if(flags, [](const auto& flag) {
      return find_option(flag).purpose == Purpose::executable_kind;
    });
  }
  if (const std::string kind = static_kind(line, configuration); !kind.empty()) {
    flags = without(flags, {"-pie", "-no-pie"});
    flags.push_back(kind);
  }
  if (line.is_partial_link()) {
    std::erase(flags, "-Wl,--gc-sections"); // a partial link has no entry point to start from
  }
  return flags;
}

// Makes a dynamic link ask for the rebuilt libraries. Their folder comes before the project's own.
// It is an RPATH, because a RUNPATH would not hold for the libraries that libraries load.
void lead_to_rebuilt_libraries(Strings& words, const CommandLine& line,
                               const Configuration& configuration) {
  if (configuration.library_folder.empty() || !takes_objects(line) || contains(words, "-static") ||
      contains(words, "-static-pie")) {
    return;
  }
  words.insert(words.begin(), {"-Xlinker", "-rpath=" + configuration.library_folder.string()});
  words.emplace_back("-Wl,--disable-new-dtags");
  if (!configuration.loader.empty() && !line.has(Purpose::shared)) {
    append(words, {"-Xlinker", "--dynamic-linker=" + configuration.loader.string()});
  }
}

} // namespace

Strings rewrite(const CommandLine& line, const Compiler& compiler,
                const Configuration& configuration) {
  Strings flags = variant_flags(line, configuration);
  // Clang warns of flags that a command does not use, which -Werror would make fatal. From version
  // 14 on, that can be turned off for the added flags alone. But on an assembly file,
  // -fno-integrated-as leaves the project's own options unused too.
  if (compiler.clang_version >= 14 &&
      !find_by(line.arguments(), InputKind::other_source, &Argument::input)) {
    flags.emplace(flags.begin(), "--start-no-unused-arguments");
    flags.emplace_back("--end-no-unused-arguments");
  } else if (compiler.is_clang()) {
    flags.emplace(flags.begin(), "-Qunused-arguments");
  }
  Strings words = project_arguments(line, configuration);
  append(words, flags);
  lead_to_rebuilt_libraries(words, line, configuration);
  return words;
}

} // namespace flagcost::shim
