#include "base/support/environment.hpp"
#include "base/support/hash.hpp"
#include "build/shim/sharing.hpp"

#include <set>

namespace flagcost::shim {
namespace {

std::string folder_mark(std::size_t spelling) {
  return std::string(1, '\0') + "build folder " + std::to_string(spelling) + '\0';
}

std::string unescape_file_name(std::string_view text) {
  std::string name;
  for (std::size_t i = 0; i < text.size(); ++i) {
    if (text[i] != '\\' || i + 1 == text.size()) {
      name += text[i];
      continue;
    }
    const std::string_view digits = text.substr(++i, 3);
    if (digits.size() == 3 && digits.find_first_not_of("01234567") == std::string_view::npos) {
      name += static_cast<char>(std::stoi(std::string(digits), nullptr, 8));
      i += 2;
    } else if (text[i] == 'n' || text[i] == 't') {
      name += text[i] == 'n' ? '\n' : '\t';
    } else {
      name += text[i];
    }
  }
  return name;
}

// A line marker, such as `# 12 "a.c" 1 3`, says which file the next lines come from.
bool is_line_marker(std::string_view line) {
  if (!line.starts_with("# ")) {
    return false;
  }
  const auto open = line.find_first_not_of("0123456789 ", 2);
  return open != std::string_view::npos && line[open] == '"' && line.rfind('"') != open;
}

// Hides the build folder in the line markers, and adds the files that they name to `files`.
// Anywhere else in the text, the folder's name is part of the program and must stay.
std::string hide_in_markers(std::string_view text, const Configuration& configuration,
                            std::set<std::string>& files) {
  std::string result;
  result.reserve(text.size());
  while (!text.empty()) {
    const std::string_view line = text.substr(0, std::min(text.find('\n'), text.size() - 1) + 1);
    text.remove_prefix(line.size());
    if (is_line_marker(line)) {
      const auto start = line.find('"') + 1;
      const auto end = line.rfind('"');
      const std::string file = unescape_file_name(line.substr(start, end - start));
      files.insert(file);
      result.append(line.substr(0, start))
          .append(hide_build_folder(file, configuration))
          .append(line.substr(end));
    } else {
      result.append(line);
    }
  }
  return result;
}

} // namespace

std::string hide_build_folder(std::string text, const Configuration& configuration) {
  for (std::size_t i = 0; i < configuration.build_folders.size(); ++i) {
    text = replace_all(text, configuration.build_folders[i], folder_mark(i));
  }
  return text;
}

std::string restore_build_folder(std::string text, const Configuration& configuration) {
  for (std::size_t i = 0; i < configuration.build_folders.size(); ++i) {
    text = replace_all(text, folder_mark(i), configuration.build_folders[i]);
  }
  return text;
}

std::string compilation_key(const CommandLine& line, std::string_view preprocessed,
                            const Compiler& compiler, const Configuration& configuration) {
  const fs::path directory = fs::current_path();
  Strings fields = {compiler.path, directory};
  for (const char* name : {"PWD", "PATH", "COMPILER_PATH", "GCC_EXEC_PREFIX", "LANG", "LANGUAGE",
                           "LC_ALL", "LC_CTYPE", "LC_MESSAGES", "GCC_COLORS"}) {
    fields.push_back(environment_variable(name));
  }
  append(fields, line.words_without({Purpose::assembler}));
  for (auto& field : fields) {
    field = hide_build_folder(field, configuration);
  }

  std::set<std::string> files;
  fields.push_back(hide_in_markers(preprocessed, configuration, files));

  // Preprocessing loses columns and comments, which diagnostics and debug information depend on.
  // Only the build's own files can differ between builds. Clang records their exact checksums.
  const bool exact = compiler.is_clang() && line.has(Purpose::debug_info);
  for (const auto& file : files) {
    const fs::path path = directory / file;
    std::error_code ignored;
    if (std::ranges::any_of(configuration.build_folders,
                            [&](const std::string& folder) { return is_within(path, folder); }) &&
        fs::is_regular_file(path, ignored)) {
      fields.push_back(exact ? read_file(path) : hide_build_folder(read_file(path), configuration));
    }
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
