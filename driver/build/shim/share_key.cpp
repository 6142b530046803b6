#include "base/support/environment.hpp"
#include "base/support/hash.hpp"
#include "base/support/lookups_protocol.hpp"
#include "build/shim/sharing.hpp"

#include <fcntl.h>
#include <sys/stat.h>

namespace flagcost::shim {
namespace {

std::string folder_mark(std::size_t spelling) {
  return std::string(1, '\0') + "build folder " + std::to_string(spelling) + '\0';
}

// The build folder's names, as they are and as a dependency file spells them.
Strings folder_spellings(const Configuration& configuration) {
  Strings spellings = configuration.build_folders;
  for (const std::string& folder : configuration.build_folders) {
    spellings.push_back(
        replace_all(replace_all(replace_all(folder, " ", "\\ "), "#", "\\#"), "$", "$$"));
  }
  return spellings;
}

} // namespace

std::string hide_build_folder(std::string text, const Configuration& configuration) {
  for (std::size_t index = 0; const std::string& spelling : folder_spellings(configuration)) {
    text = replace_all(text, spelling, folder_mark(index++));
  }
  return text;
}

std::string restore_build_folder(std::string text, const Configuration& configuration) {
  for (std::size_t index = 0; const std::string& spelling : folder_spellings(configuration)) {
    text = replace_all(text, folder_mark(index++), spelling);
  }
  return text;
}

// Each build has its own copy of the files in its folder, so those count by their content. All
// others are the same files in every build, and count by their time of change.
InputState state_of_inputs(const Strings& lookups, const CommandLine& line,
                           const Compiler& compiler, const Configuration& configuration) {
  // Clang records the checksums of its sources.
  const bool is_exact = compiler.is_clang() && line.has(Purpose::debug_info);
  InputState state;
  Strings fields;
  for (const std::string& lookup : lookups) {
    const std::string path = lookup.substr(1);
    const auto holds_path = [&](const std::string& folder) { return path.starts_with(folder); };
    struct stat status{};
    if (stat(path.c_str(), &status) != 0 || !S_ISREG(status.st_mode)) {
      fields.push_back(std::to_string(status.st_mode & S_IFMT));
    } else if (std::ranges::any_of(configuration.build_folders, holds_path)) {
      const std::string content = read_file(path);
      fields.push_back(is_exact ? content : hide_build_folder(content, configuration));
      state.names_build_folder |= fields.back() != content;
    } else {
      if (lookups::Kind{lookup.front()} == lookups::Kind::read) {
        const Descriptor seen_by_tracer(open(path.c_str(), O_RDONLY | O_CLOEXEC));
      }
      fields.push_back(
          fmt::format("{} {} {}", status.st_ino, status.st_ctim.tv_sec, status.st_ctim.tv_nsec));
    }
  }
  state.sha256 = sha256_of_fields(fields);
  return state;
}

std::string compilation_key(const CommandLine& line, const Compiler& compiler,
                            const Configuration& configuration) {
  // The source is among the inputs too. Here it keeps apart the many tests of a configure script.
  Strings fields = {compiler.path, fs::current_path(), read_file(line.sources().front())};
  for (const char* name : {"PWD", "PATH", "COMPILER_PATH", "GCC_EXEC_PREFIX", "CPATH",
                           "C_INCLUDE_PATH", "CPLUS_INCLUDE_PATH", "SOURCE_DATE_EPOCH", "LANG",
                           "LANGUAGE", "LC_ALL", "LC_CTYPE", "LC_MESSAGES", "GCC_COLORS"}) {
    fields.push_back(environment_variable(name));
  }
  append(fields, uses_separate_assembler(line, compiler) ? line.words_without({Purpose::assembler})
                                                         : line.words_without({}));
  for (auto& field : fields) {
    field = hide_build_folder(field, configuration);
  }
  return sha256_of_fields(fields);
}

std::string assembler_key(const CommandLine& line) {
  Strings fields;
  for (const auto& argument : line.arguments()) {
    if (argument.purpose == Purpose::assembler) {
      append(fields, argument.words);
    }
  }
  return sha256_of_fields(fields);
}

} // namespace flagcost::shim
