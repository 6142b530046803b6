#include "base/support/lookups_protocol.hpp"
#include "build/shim/real_compiler.hpp"
#include "build/shim/sharing.hpp"

#include <cstdlib>
#include <set>

namespace flagcost::shim {
namespace {

// The share folder has an entry for each command and each state of its inputs. That holds the
// compiler's lookups, its output, and an object for each set of assembler flags. An output or
// object is complete once its diagnostics lie beside it.
fs::path diagnostics_of(const fs::path& file) {
  return file.string() + ".diagnostics";
}

bool is_complete(const fs::path& file) {
  return fs::exists(diagnostics_of(file));
}

constexpr std::string_view zero{"\0", 1};

struct NotShareable : std::exception {
  explicit NotShareable(Obstacle reason) : obstacle(reason) {}
  Obstacle obstacle;
};

// Runs one command in separate steps, and skips those that another build has made. Throws
// NotShareable.
class SharedCompilation {
public:
  SharedCompilation(const CommandLine& line, const Compiler& compiler,
                    const Configuration& configuration)
      : _line(line),
        _without_outputs(line.words_without(
            {Purpose::stop_at_object, Purpose::output, Purpose::write_dependencies,
             Purpose::dependency_file, Purpose::dependency_target, Purpose::dependency_style})),
        _compiler(compiler), _configuration(configuration),
        _has_assembly(uses_separate_assembler(line, compiler)) {}

  Sharing run() {
    if (fs::exists(mark_of_unseen_inputs())) {
      throw NotShareable(Obstacle::unseen_inputs);
    }
    auto reuse = find_or_compile() ? Invocation::Reuse::object : Invocation::Reuse::none;
    fs::path object = output();
    if (_has_assembly) {
      object = _entry / (assembler_key(_line) + ".o");
      const FileLock lock = FileLock::acquire_blocking(object.string() + ".lock");
      if (!is_complete(object)) {
        assemble(object);
        reuse = reuse == Invocation::Reuse::none ? reuse : Invocation::Reuse::assembly;
      }
    }
    // The build gets a copy and not a link, since it may change its object in place.
    fs::remove(_line.outputs().front());
    fs::copy_file(object, _line.outputs().front());
    return {.reuse = reuse, .diagnostics = stored(diagnostics_of(object))};
  }

private:
  fs::path output() const { return _entry / (_has_assembly ? "code.s" : "code.o"); }
  // Without this mark, such a compiler would do all its work twice.
  fs::path mark_of_unseen_inputs() const { return _configuration.share_folder / "unseen-inputs"; }

  void store(const fs::path& file, const std::string& text) const {
    write_file(file, hide_build_folder(text, _configuration));
  }

  std::string stored(const fs::path& file) const {
    return restore_build_folder(read_file(file), _configuration);
  }

  fs::path dependency_file() const {
    const Argument* named = _line.last(Purpose::dependency_file);
    return named ? fs::path(named->value)
                 : fs::path(_line.outputs().front()).replace_extension(".d");
  }

  InputState state_of(const Strings& lookups) const {
    return state_of_inputs(lookups, _line, _compiler, _configuration);
  }

  // Runs the compiler and returns its diagnostics. It holds a slot only while the compiler runs.
  std::string step(Strings arguments, const Strings& more, const fs::path& result) const {
    append(arguments, more);
    append(arguments, {"-o", result});
    const fs::path errors = result.string() + ".errors";
    const auto slot = take_slot(_configuration);
    if (run_compiler(_compiler.path, arguments, {}, errors) != 0) {
      throw NotShareable(Obstacle::step_failed);
    }
    return read_file(errors);
  }

  // Chooses the entry, and returns whether it was there already.
  bool find_or_compile() {
    const std::string key = compilation_key(_line, _compiler, _configuration);
    for (int number = 0;; ++number) {
      _entry = _configuration.share_folder / fmt::format("{}-{}", key, number);
      const FileLock lock = FileLock::acquire_blocking(_entry / "lock");
      if (!is_complete(output())) {
        compile();
        return false;
      }
      if (state_of(split(stored(_entry / "lookups"), '\0')).sha256 == read_file(_entry / "state")) {
        if (_line.has(Purpose::write_dependencies)) {
          write_file(fs::absolute(dependency_file()), stored(_entry / "dependencies"));
        }
        return true;
      }
    }
  }

  void compile() const {
    Strings arguments = _line.words_without({Purpose::stop_at_object, Purpose::output});
    if (_has_assembly) {
      arguments = CommandLine(arguments).words_without({Purpose::assembler});
    }
    if (_line.has(Purpose::write_dependencies) && !_line.has(Purpose::dependency_file)) {
      append(arguments, {"-MF", dependency_file()});
    }
    if (_line.has(Purpose::write_dependencies) && !_line.has(Purpose::dependency_target)) {
      append(arguments, {"-MQ", _line.outputs().front()});
    }
    const fs::path list = _entry / "lookups";
    write_file(list, "");
    setenv(lookups::list_variable, list.c_str(), 1);
    const std::string diagnostics = step(arguments, {_has_assembly ? "-S" : "-c"}, output());
    unsetenv(lookups::list_variable);
    if (_has_assembly && reads_more_files(read_file(output()))) {
      throw NotShareable(Obstacle::assembler_include);
    }
    const Strings lookups = inputs_in(read_file(list));
    const InputState state = state_of(lookups);
    write_file(_entry / "folders", join(_configuration.build_folders, zero));
    require_same_text_in_every_folder(state);
    if (_line.has(Purpose::write_dependencies)) {
      store(_entry / "dependencies", read_file(dependency_file()));
    }
    store(list, join(lookups, zero));
    write_file(_entry / "state", state.sha256);
    if (!_has_assembly) {
      require_no_folder_in(output());
    }
    store(diagnostics_of(output()), diagnostics);
  }

  // Returns each lookup once, but for those of the compiler's own output.
  Strings inputs_in(const std::string& list) const {
    const Strings all = split(list, '\0');
    std::set<std::string> lookups(all.begin(), all.end());
    std::erase_if(lookups, [&](const std::string& lookup) {
      return lookup.empty() || contains(lookup, _entry.native());
    });
    const std::string source = fs::path(_line.sources().front()).filename();
    if (std::ranges::none_of(lookups, [&](const std::string& lookup) {
          return lookups::Kind{lookup.front()} == lookups::Kind::read && lookup.ends_with(source);
        })) {
      write_file(mark_of_unseen_inputs(), "");
      throw NotShareable(Obstacle::unseen_inputs);
    }
    return {lookups.begin(), lookups.end()};
  }

  // Many projects define a macro as their build folder, and few of their sources use it. The object
  // would not always show such a use, since code may hold a string in pieces.
  void require_same_text_in_every_folder(const InputState& state) const {
    const auto defines_folder = [&](const Argument& argument) {
      return (argument.purpose == Purpose::macro ||
              argument.purpose == Purpose::preprocessor_list) &&
             hide_build_folder(argument.value, _configuration) != argument.value;
    };
    if (state.names_build_folder || std::ranges::any_of(_line.arguments(), defines_folder)) {
      step(_without_outputs.words_without({Purpose::assembler}), {"-E", "-P", "-w"},
           _entry / "text");
      require_no_folder_in(_entry / "text");
    }
  }

  // The hashes leave the build folder out, which is right only if the file does not hold the name
  // of any of the builds that made it.
  void require_no_folder_in(const fs::path& file) const {
    Strings folders = split(read_file(_entry / "folders"), '\0');
    append(folders, _configuration.build_folders);
    const std::string bytes = read_file(file);
    if (std::ranges::any_of(folders, [&](auto& folder) { return contains(bytes, folder); })) {
      throw NotShareable(Obstacle::build_folder_in_output);
    }
  }

  void assemble(const fs::path& object) const {
    // The other options stay, since the compiler derives the assembler's from -g, -m, -I and more.
    Strings arguments = _without_outputs.words_without({Purpose::input, Purpose::language});
    if (_compiler.is_clang()) {
      arguments.emplace_back("-Qunused-arguments");
    }
    const std::string diagnostics = step(arguments, {"-c", "-x", "assembler", output()}, object);
    require_no_folder_in(object);
    store(diagnostics_of(object), stored(diagnostics_of(output())) + diagnostics);
  }

  const CommandLine& _line;
  CommandLine _without_outputs; // the command without its object and dependency file
  const Compiler& _compiler;
  const Configuration& _configuration;
  bool _has_assembly;
  fs::path _entry;
};

} // namespace

Sharing build_once(const CommandLine& line, const Compiler& compiler,
                   const Configuration& configuration) {
  auto obstacle = obstacle_in_command(line);
  if (obstacle) {
    return {obstacle};
  }
  try {
    return SharedCompilation(line, compiler, configuration).run();
  } catch (const NotShareable& refusal) {
    obstacle = refusal.obstacle;
  } catch (const std::runtime_error&) {
    obstacle = Obstacle::store_failed; // the direct run reports it, if it matters to the build
  }
  unsetenv(lookups::list_variable);
  return {obstacle};
}

} // namespace flagcost::shim
