#include "study/explain/source_index.hpp"

#include "base/support/installation.hpp"
#include "base/support/parallel.hpp"
#include "base/support/pattern.hpp"
#include "build/builder/builder.hpp"
#include "build/shim/command_line.hpp"

namespace flagcost::explain {
namespace {

// The command that parses a file as a logged compilation saw it.
Command parser_command(const fs::path& file, const shim::Invocation& compilation) {
  // Clang rejects many of gcc's options, so only those that change what source means are kept.
  static const Pattern matters(
      "^(-[IDUx]|-i(system|quote|dirafter|nclude|macros)|-std=|--sysroot|-stdlib=|-march=|-O|"
      "-Wp,-[DU]|-(ansi|pthread|nostdinc|nostdinc\\+\\+|m32|m64)$|"
      "-f(no-)?(exceptions|rtti|PIC|pic|PIE|pie|(un)?signed-char|ms-extensions|gnu89-inline|"
      "builtin|freestanding|char8_t|short-(enums|wchar)|fast-math|sized-deallocation|aligned-new)$|"
      "-m(no-)?(mmx|sse[2-4]?|ssse3|sse4\\.[12]|avx2?|avx512(f|vl|bw|dq|cd|vnni|vbmi2?)|bmi2?|fma|"
      "f16c|v?aes|pclmul|vpclmulqdq|gfni|sha|popcnt|lzcnt|adx|crc32|rdrnd|rdseed)$)");
  const fs::path& folder = compilation.directory;
  Command command{.arguments = {helper_program("flagcost-constructs"), file},
                  .folder = fs::is_directory(folder) ? folder : file.parent_path(),
                  .environment = build::header_environment(),
                  .timeout_seconds = 600};
  if (contains(fs::path(compilation.arguments.front()).filename().string(), "++")) {
    command.arguments.emplace_back("--driver-mode=g++");
  }
  const shim::CommandLine line({compilation.arguments.begin() + 1, compilation.arguments.end()});
  for (const auto& argument : line.arguments()) {
    if (argument.input == shim::InputKind::none && matters.find(argument.words.front(), 0)) {
      append(command.arguments, argument.words);
    }
  }
  return command;
}

struct PointerTargets {
  std::optional<std::string> only_function; // is set if nothing else reaches the pointer
  bool is_local = true;                     // no file that has yet to be parsed can change that
};

// Follows the assignments from one pointer to another back to the functions.
PointerTargets targets_of(const std::string& pointer, const PointerValues& assigned) {
  std::set<PointerValue> targets;
  bool is_local = true;
  Strings pointers{pointer};
  for (std::size_t next = 0; next < pointers.size(); ++next) {
    is_local = is_local && pointers[next].starts_with(local_pointer_prefix);
    const auto found = assigned.find(pointers[next]);
    if (found == assigned.end()) {
      continue;
    }
    for (const PointerValue& value : found->second) {
      if (value.id.empty()) {
        return {};
      }
      if (value.function.empty()) {
        append_new(pointers, {value.id});
      } else {
        targets.insert(value);
      }
    }
  }
  return {targets.size() == 1 ? std::optional(targets.begin()->function) : std::nullopt, is_local};
}

} // namespace

SourceIndex::SourceIndex(const ComparedBuild& compared, unsigned jobs)
    : _tree(compared.build.tree), _jobs(jobs) {
  add_compilations(compared.build);
  for (const auto& library : compared.library_set.libraries) {
    add_compilations(library->build);
  }
}

void SourceIndex::add_compilations(const build::Build& build) {
  // This leaves out assembly files, and the programs with which CMake probes the compiler.
  const Pattern left_out(R"(\.(s|S|sx)$|/CMakeFiles/[34]\.)");
  for (const auto& invocation : build.log) {
    for (const auto& source : invocation.sources) {
      std::error_code gone; // a configure script removes its test programs
      const fs::path file = fs::canonical(source, gone);
      if (!gone && !left_out.find(file.native(), 0)) {
        _compilations[file].push_back(&invocation);
      }
    }
  }
}

void SourceIndex::parse_files_of(const CodeAddresses& instructions) {
  std::set<fs::path> files;
  for (const CodeAddress& instruction : instructions) {
    // After link-time optimisation the unit has no file, but a frame may name a compiled one.
    files.insert(instruction.location().unit);
    for (const binary::SourceLine& frame : instruction.location().frames) {
      files.insert(frame.file);
    }
  }
  parse(files);
}

void SourceIndex::parse(const std::set<fs::path>& files) {
  // A file that was compiled in several ways is parsed in each.
  std::vector<std::pair<fs::path, Command>> tasks;
  for (const auto& [file, compilations] : _compilations) {
    if (!files.contains(file) || !_tried.insert(file).second) {
      continue;
    }
    for (const shim::Invocation* compilation : compilations) {
      const Command command = parser_command(file, *compilation);
      if (tasks.empty() || tasks.back().second.arguments != command.arguments) {
        tasks.emplace_back(file, command);
      }
    }
  }
  std::vector<Captured> outputs(tasks.size());
  parallel_for(tasks.size(), _jobs,
               [&](std::size_t index) { outputs[index] = capture(tasks[index].second); });
  std::set<fs::path> failed;
  for (std::size_t index = 0; index < tasks.size(); ++index) {
    if (const Captured& output = outputs[index]; output.ok()) {
      add(nlohmann::json::parse(output.out));
    } else if (failed.insert(tasks[index].first).second) {
      const std::string cause = error_excerpt(output.err);
      _failures.push_back(name_in_tree(tasks[index].first, _tree) + ": " +
                          (cause.empty() ? "the parser " + describe(output.outcome) : cause));
    }
  }
}

void SourceIndex::add(ParsedFile parsed) {
  std::map<std::string, std::string> names; // each path is resolved only once
  const auto rename = [&](std::string& file) {
    const auto [name, is_new] = names.try_emplace(file);
    if (is_new) {
      name->second = name_in_tree(fs::weakly_canonical(file), _tree);
    }
    return file = name->second;
  };
  for (ParsedConstruct& one : parsed.constructs) {
    const std::string file = rename(one.construct.file);
    _constructs[file].insert(one);
  }
  for (SourceItem& one : parsed.items) {
    const std::string file = rename(one.file);
    _items[file].insert(one);
  }
  for (auto& [pointer, values] : parsed.pointers) {
    _pointers[pointer].merge(values);
  }
}

const std::set<ParsedConstruct>& SourceIndex::constructs_in(const std::string& file) const {
  static const std::set<ParsedConstruct> none;
  const auto found = _constructs.find(file);
  return found == _constructs.end() ? none : found->second;
}

const std::set<SourceItem>& SourceIndex::items_in(const std::string& file) const {
  static const std::set<SourceItem> none;
  const auto found = _items.find(file);
  return found == _items.end() ? none : found->second;
}

std::optional<std::string> SourceIndex::only_target(const std::string& pointer) {
  constexpr std::size_t most_files = 300;
  const PointerTargets so_far = targets_of(pointer, _pointers);
  // A pointer with no value yet may get its only one in another file. One with two cannot.
  if (so_far.is_local || (!so_far.only_function && _pointers.contains(pointer))) {
    return so_far.only_function;
  }
  if (_compilations.size() > most_files) {
    return std::nullopt;
  }
  const auto all_files = std::views::keys(_compilations);
  parse({all_files.begin(), all_files.end()});
  return _failures.empty() ? targets_of(pointer, _pointers).only_function : std::nullopt;
}

} // namespace flagcost::explain
