#include "build/shim/rewrite.hpp"

#include "base/support/held_folder.hpp"

namespace flagcost::shim {
namespace {

// Returns no text unless the flag is -DNAME, -DNAME=VALUE or -UNAME.
std::string macro_set_by(const std::string& flag) {
  const bool sets_macro = flag.starts_with("-D") || flag.starts_with("-U");
  return sets_macro ? flag.substr(2, flag.find_first_of("=(") - 2) : "";
}

Strings macros_set_by(const Argument& argument) {
  if (argument.purpose == Purpose::macro) {
    return {macro_set_by("-D" + argument.value)};
  }
  if (argument.purpose == Purpose::preprocessor_list) {
    return distinct(transformed(argument.passed_on(), macro_set_by));
  }
  return argument.words.front() == "-fhardened" ? Strings{"_FORTIFY_SOURCE"} : Strings();
}

// Removes the argument's settings of these macros. A later setting would not win by coming last,
// since -Wp, and -Xpreprocessor are read after every -D and -U, and a second definition draws a
// warning.
Strings without_macros(const Argument& argument, const Strings& macros) {
  const Strings own = macros_set_by(argument);
  if (argument.purpose == Purpose::other || without(own, macros) == own) {
    return argument.words;
  }
  if (!argument.words.front().starts_with("-Wp,")) {
    return {};
  }
  const Strings kept = filtered(argument.passed_on(), [&](const std::string& flag) {
    return !contains(macros, macro_set_by(flag));
  });
  return kept.empty() ? Strings{} : Strings{"-Wp," + join(kept, ",")};
}

// The variant's compile flags, in which the last setting of each macro wins, and those macros.
struct AddedFlags {
  Strings words;
  Strings macros;
};

AddedFlags added_flags(const Configuration& configuration) {
  AddedFlags added;
  const CommandLine flags(configuration.compile_flags);
  Strings set_plainly;
  for (const Argument& argument : std::views::reverse(flags.arguments())) {
    const bool is_plain = argument.purpose == Purpose::macro;
    const Strings words = is_plain ? argument.words : without_macros(argument, set_plainly);
    added.words.insert(added.words.begin(), words.begin(), words.end());
    append(added.macros, macros_set_by(argument));
    append(set_plainly, is_plain ? macros_set_by(argument) : Strings());
  }
  return added;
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
Strings project_arguments(const CommandLine& line, const Compiler& compiler,
                          const Configuration& configuration) {
  const Strings macros = added_flags(configuration).macros;
  const bool owns_static = !static_kind(line, configuration).empty();
  const bool keeps_lines = contains(configuration.compile_flags, line_tables_flag);
  Strings words;
  for (const auto& argument : line.arguments()) {
    // gcc has one target, and no option to name it.
    const bool is_needless = (argument.purpose == Purpose::target && !compiler.is_clang()) ||
                             (keeps_lines && contains(Strings{"-s", "-Wl,-s", "-Wl,--strip-all"},
                                                      argument.words.front()));
    if (!is_needless && (!owns_static || !asks_for_static(argument))) {
      append(words, without_macros(argument, macros));
    }
  }
  const Strings objects = takes_objects(line) ? configuration.link_objects : Strings();
  const bool adds_files =
      !objects.empty() || CommandLine(configuration.compile_flags).has(Purpose::input) ||
      (line.action() == Action::link && CommandLine(configuration.link_flags).has(Purpose::input));
  // The project's last -x must not apply to the added files.
  if (const Argument* language = line.last(Purpose::language);
      adds_files && language && language->value != "none") {
    append(words, {"-x", "none"});
  }
  append(words, objects);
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

// Keeps the build folder's name out of the output, so that equal code gives equal programs. In
// __FILE__ it gives way to a name that leads each program to its own build, unless the project has
// said what __FILE__ is to be.
Strings folder_maps(const CommandLine& line, const Configuration& configuration) {
  Strings flags;
  for (const auto& folder : std::views::reverse(configuration.build_folders)) { // the last wins
    const auto maps_macros = [&](const Argument& argument) {
      return argument.words.front().starts_with("-fmacro-prefix-map=" + folder + "=") ||
             argument.words.front().starts_with("-ffile-prefix-map=" + folder + "=");
    };
    if (std::ranges::none_of(line.arguments(), maps_macros)) {
      flags.push_back(fmt::format("-fmacro-prefix-map={}={}", folder, held_folder::path));
    }
    flags.push_back("-fdebug-prefix-map=" + folder + "=.");
  }
  return flags;
}

Strings variant_flags(const CommandLine& line, const Configuration& configuration) {
  Strings flags = folder_maps(line, configuration);
  append(flags, added_flags(configuration).words);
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

bool is_for_other_target(const CommandLine& line, const Compiler& compiler,
                         const Configuration& configuration) {
  // Intermediate code that goes down a pipe, or that gcc is asked for, is for a tool such as llc.
  const bool emits_llvm = contains(line.words_without({}), "-emit-llvm");
  if (emits_llvm && (!compiler.is_clang() || line.outputs() == Strings{"-"})) {
    return true;
  }
  const Argument* target = line.last(Purpose::target);
  if (!target) {
    return false;
  }
  const CommandLine flags(configuration.compile_flags);
  const Argument* own_target = flags.last(Purpose::target);
  const std::string by_default = compiler.is_native ? "x86_64" : "aarch64";
  const std::string own = own_target ? own_target->value : by_default;
  const auto processor_of = [&](const std::string& triple) {
    const std::string name = replace_all(triple.substr(0, triple.find('-')), "arm64", "aarch64");
    // Under clang, 32-bit x86 is what -m32 gives.
    const bool is_x86 = name == "amd64" || (name.ends_with("86") && compiler.is_clang());
    return is_x86 ? "x86_64" : name;
  };
  const Strings parts = split(target->value, '-');
  const bool is_for_linux = parts.size() == 1 || contains(parts, "linux");
  return !is_for_linux || processor_of(target->value) != processor_of(own);
}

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
  Strings words = project_arguments(line, compiler, configuration);
  append(words, flags);
  lead_to_rebuilt_libraries(words, line, configuration);
  return words;
}

} // namespace flagcost::shim
