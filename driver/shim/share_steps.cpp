#include "shim/share_steps.hpp"

namespace flagcost::shim {
namespace {

CommandLine without_outputs(const CommandLine& line) {
  return CommandLine(
      line.words_without({Role::stop_at_object, Role::output, Role::write_dependencies,
                          Role::dependency_file, Role::dependency_target, Role::dependency_style}));
}

} // namespace

Strings preprocess_step(const CommandLine& line, const Compiler& compiler) {
  Strings words = line.words_without({Role::stop_at_object, Role::output, Role::assembler});
  // With -fpch-preprocess, gcc tells when it would use a precompiled header.
  append(words, {"-E", compiler.is_clang() ? "-Qunused-arguments" : "-fpch-preprocess"});
  if (line.has(Role::write_dependencies)) {
    const std::string object = line.outputs().front();
    if (!line.has(Role::dependency_file)) {
      append(words, {"-MF", fs::path(object).replace_extension(".d")});
    }
    if (!line.has(Role::dependency_target)) {
      append(words, {"-MQ", object});
    }
  }
  return words;
}

Strings assembly_step(const CommandLine& line, const fs::path& assembly) {
  Strings words = without_outputs(line).words_without({Role::assembler});
  append(words, {"-S", "-o", assembly});
  return words;
}

Strings assemble_step(const CommandLine& line, const Compiler& compiler, const fs::path& assembly,
                      const fs::path& object) {
  // The other options stay, since the driver derives the assembler's from -g, -m, -I and more.
  Strings words = without_outputs(line).words_without({Role::input, Role::language});
  if (compiler.is_clang()) {
    words.emplace_back("-Qunused-arguments");
  }
  append(words, {"-c", "-x", "assembler", assembly, "-o", object});
  return words;
}

Strings object_step(const CommandLine& line, const fs::path& object) {
  Strings words = without_outputs(line).words_without({});
  append(words, {"-c", "-o", object});
  return words;
}

} // namespace flagcost::shim
