#include "build/shim/sharing.hpp"

#include <cstdlib>

namespace flagcost::shim {
namespace {

// Writing to a device or through a link differs between compilers.
bool is_special_file(const std::string& file) {
  std::error_code ignored;
  const auto status = fs::symlink_status(file, ignored);
  return file == "-" || (fs::exists(status) && !fs::is_regular_file(status));
}

std::optional<Obstacle> obstacle_in_argument(const Argument& argument) {
  std::error_code ignored;
  if (argument.purpose == Purpose::forced_include &&
      (fs::exists(argument.value + ".gch", ignored) ||
       fs::exists(argument.value + ".pch", ignored))) {
    return Obstacle::precompiled_header;
  }
  if (argument.purpose == Purpose::dependency_file && is_special_file(argument.value)) {
    return Obstacle::special_output;
  }
  // Only the build that runs the assembler would be seen to read a file that an option names.
  if (argument.purpose == Purpose::assembler && contains(join(argument.words, " "), "@")) {
    return Obstacle::assembler_include;
  }
  return argument.obstacle;
}

bool has_directive(std::string_view text, std::string_view directive) {
  for (auto at = text.find(directive); at != std::string_view::npos;
       at = text.find(directive, at + 1)) {
    const std::string_view rest = text.substr(at + directive.size());
    if (rest.empty() || contains(" \t\\\"", rest.substr(0, 1))) {
      return true;
    }
  }
  return false;
}

} // namespace

std::optional<Obstacle> obstacle_in_command(const CommandLine& line) {
  if (line.action() != Action::compile ||
      std::ranges::count(line.arguments(), Purpose::input, &Argument::purpose) != 1) {
    return Obstacle::not_one_object;
  }
  const Argument& source = *line.last(Purpose::input);
  if (source.input != InputKind::c_or_cxx) {
    return Obstacle::not_c_or_cxx;
  }
  // A pipe cannot be read twice.
  if (std::error_code ignored; line.reads_standard_input() || fs::is_other(source.value, ignored)) {
    return Obstacle::standard_input;
  }
  if (std::error_code ignored; is_special_file(line.outputs().front()) ||
                               fs::equivalent(source.value, line.outputs().front(), ignored)) {
    return Obstacle::special_output;
  }
  for (const auto& argument : line.arguments()) {
    if (const auto obstacle = obstacle_in_argument(argument)) {
      return obstacle;
    }
  }
  for (const char* name : {"DEPENDENCIES_OUTPUT", "SUNPRO_DEPENDENCIES", "GCC_COMPARE_DEBUG",
                           "CCC_OVERRIDE_OPTIONS"}) {
    if (std::getenv(name)) {
      return Obstacle::environment;
    }
  }
  return std::nullopt;
}

bool reads_more_files(std::string_view assembly) {
  return has_directive(assembly, "incbin") || has_directive(assembly, ".include");
}

bool uses_separate_assembler(const CommandLine& line, const Compiler& compiler) {
  const Argument* choice = line.last(Purpose::assembler_choice);
  return choice ? contains(choice->words.front(), "no-") : !compiler.is_clang();
}

} // namespace flagcost::shim
