#include "build/shim/real_compiler.hpp"
#include "build/shim/sharing.hpp"

namespace flagcost::shim {
namespace {

// The share folder has a folder per compilation, with its assembly and an object for each set of
// assembler flags. Such a file is complete once its diagnostics lie beside it.
fs::path diagnostics_of(const fs::path& file) {
  return file.string() + ".diagnostics";
}

bool is_complete(const fs::path& file) {
  return fs::exists(diagnostics_of(file));
}

struct NotShareable : std::exception {
  explicit NotShareable(Obstacle reason) : obstacle(reason) {}
  Obstacle obstacle;
};

// Runs one command as separate steps: preprocess, compile and assemble. Throws NotShareable.
class SharedCompilation {
public:
  SharedCompilation(const CommandLine& line, const Compiler& compiler,
                    const Configuration& configuration)
      : _line(line),
        _without_outputs(line.words_without(
            {Purpose::stop_at_object, Purpose::output, Purpose::write_dependencies,
             Purpose::dependency_file, Purpose::dependency_target, Purpose::dependency_style})),
        _compiler(compiler), _configuration(configuration), _scratch(configuration.share_folder) {}

  Sharing run() const {
    const std::string text = preprocess();
    if (const auto obstacle = obstacle_in_text(text)) {
      throw NotShareable(*obstacle);
    }
    const fs::path entry =
        _configuration.share_folder / compilation_key(_line, text, _compiler, _configuration);
    const fs::path object = entry / (assembler_key(_line) + ".o");

    const FileLock lock = FileLock::acquire_blocking(object.string() + ".lock");
    auto reuse = Invocation::Reuse::none;
    if (is_complete(object)) {
      reuse = Invocation::Reuse::object;
    } else if (uses_separate_assembler(_line, _compiler)) {
      reuse = make_assembly(entry / "code.s");
      assemble(entry / "code.s", object);
    } else {
      const std::string diagnostics =
          step(_without_outputs.words_without({}), {"-c", "-o", object});
      publish(object, diagnostics, _configuration.build_folders);
    }
    deliver(object);
    return {.reuse = reuse,
            .diagnostics = restore_build_folder(read_file(diagnostics_of(object)), _configuration)};
  }

private:
  // Runs the compiler and returns its diagnostics. It holds a slot only while the compiler runs.
  std::string step(Strings arguments, const Strings& more) const {
    append(arguments, more);
    const auto slot = take_slot(_configuration);
    if (run_compiler(_compiler.path, arguments, _scratch / "out", _scratch / "err") != 0) {
      throw NotShareable(Obstacle::step_failed);
    }
    return hide_build_folder(read_file(_scratch / "err"), _configuration);
  }

  // Returns the preprocessed text, and writes the dependency file as the whole command would.
  std::string preprocess() const {
    // With -fpch-preprocess, gcc tells when it would use a precompiled header.
    Strings more{"-E", _compiler.is_clang() ? "-Qunused-arguments" : "-fpch-preprocess"};
    if (_line.has(Purpose::write_dependencies)) {
      const std::string object = _line.outputs().front();
      if (!_line.has(Purpose::dependency_file)) {
        append(more, {"-MF", fs::path(object).replace_extension(".d")});
      }
      if (!_line.has(Purpose::dependency_target)) {
        append(more, {"-MQ", object});
      }
    }
    step(_line.words_without({Purpose::stop_at_object, Purpose::output, Purpose::assembler}), more);
    return read_file(_scratch / "out");
  }

  // This file lists the build folders of the build that wrote the assembly.
  static fs::path producer_file(const fs::path& assembly) {
    return assembly.string() + ".producer";
  }

  Invocation::Reuse make_assembly(const fs::path& assembly) const {
    const FileLock lock = FileLock::acquire_blocking(assembly.string() + ".lock");
    if (is_complete(assembly)) {
      return Invocation::Reuse::assembly;
    }
    const std::string diagnostics =
        step(_without_outputs.words_without({Purpose::assembler}), {"-S", "-o", assembly});
    write_file(producer_file(assembly), join(_configuration.build_folders, {"\0", 1}));
    write_file(diagnostics_of(assembly), diagnostics);
    return Invocation::Reuse::none;
  }

  void assemble(const fs::path& assembly, const fs::path& object) const {
    // The other options stay, since the compiler derives the assembler's from -g, -m, -I and more.
    Strings arguments = _without_outputs.words_without({Purpose::input, Purpose::language});
    if (_compiler.is_clang()) {
      arguments.emplace_back("-Qunused-arguments");
    }
    const std::string diagnostics =
        step(arguments, {"-c", "-x", "assembler", assembly, "-o", object});
    Strings folders = split(read_file(producer_file(assembly)), '\0');
    append(folders, _configuration.build_folders);
    publish(object, read_file(diagnostics_of(assembly)) + diagnostics, folders);
  }

  // Marks the object as complete. The key leaves the build folder out, which is right only if the
  // object does not hold the name of any of the builds that made it.
  static void publish(const fs::path& object, const std::string& diagnostics,
                      const Strings& build_folders) {
    const std::string bytes = read_file(object);
    if (std::ranges::any_of(build_folders, [&](auto& folder) { return contains(bytes, folder); })) {
      throw NotShareable(Obstacle::build_folder_in_output);
    }
    write_file(diagnostics_of(object), diagnostics);
  }

  // Gives the build a copy and not a link, since the build may change its object in place.
  void deliver(const fs::path& object) const {
    const fs::path output = _line.outputs().front();
    fs::remove(output);
    fs::copy_file(object, output);
  }

  const CommandLine& _line;
  CommandLine _without_outputs; // the command without its object and dependency file
  const Compiler& _compiler;
  const Configuration& _configuration;
  TemporaryFolder _scratch;
};

} // namespace

Sharing build_once(const CommandLine& line, const Compiler& compiler,
                   const Configuration& configuration) {
  if (const auto obstacle = obstacle_in_command(line)) {
    return {obstacle};
  }
  try {
    return SharedCompilation(line, compiler, configuration).run();
  } catch (const NotShareable& refusal) {
    return {refusal.obstacle};
  } catch (const std::runtime_error&) {
    return {Obstacle::store_failed}; // the direct run reports it, if it matters to the build
  }
}

} // namespace flagcost::shim
