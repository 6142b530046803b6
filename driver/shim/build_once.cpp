#include "shim/build_once.hpp"

#include "shim/child.hpp"
#include "shim/share_key.hpp"
#include "shim/share_rules.hpp"
#include "shim/share_steps.hpp"
#include "shim/slots.hpp"

#include <algorithm>
#include <cstdio>

namespace flagcost::shim {
namespace {

// The share folder has a folder per compilation, with its assembly and an object for each set of
// assembler flags. A product is complete once its diagnostics lie beside it.
fs::path diagnostics_of(const fs::path& product) {
  return product.string() + ".diagnostics";
}

bool is_complete(const fs::path& product) {
  return fs::exists(diagnostics_of(product));
}

class SharedCompilation {
public:
  SharedCompilation(const CommandLine& line, const Compiler& compiler,
                    const Configuration& configuration)
      : _line(line), _compiler(compiler), _configuration(configuration),
        _scratch(configuration.share_folder) {}

  Sharing run() {
    if (!step(preprocess_step(_line, _compiler))) {
      return {Obstacle::step_failed};
    }
    const std::string text = read_file(_scratch / "out");
    if (const Obstacle obstacle = obstacle_in_text(text); obstacle != Obstacle::none) {
      return {obstacle};
    }
    const fs::path entry =
        _configuration.share_folder / compilation_key(_line, text, _compiler, _configuration);
    const fs::path object = entry / (assembler_key(_line) + ".o");

    const Descriptor object_lock = wait_for_lock(object.string() + ".lock");
    Sharing sharing{.reuse = Invocation::Reuse::object};
    if (!is_complete(object)) {
      sharing = uses_separate_assembler(_line, _compiler)
                    ? make_through_assembly(entry / "code.s", object)
                    : Sharing{make_object(object_step(_line, object), object, "")};
    }
    if (sharing.obstacle == Obstacle::none) {
      deliver(object);
    }
    return sharing;
  }

private:
  // Returns the diagnostics, or nothing if the step fails. It holds a slot only while it runs.
  std::optional<std::string> step(const Strings& arguments) const {
    const auto slot = take_slot(_configuration);
    if (run_compiler(_compiler.path, arguments, {_scratch / "out", _scratch / "err"}) != 0) {
      return std::nullopt;
    }
    return hide_build_folder(read_file(_scratch / "err"), _configuration);
  }

  Sharing make_through_assembly(const fs::path& assembly, const fs::path& object) const {
    Sharing sharing{.reuse = Invocation::Reuse::assembly};
    {
      const Descriptor lock = wait_for_lock(assembly.string() + ".lock");
      if (!is_complete(assembly)) {
        const auto diagnostics = step(assembly_step(_line, assembly));
        if (!diagnostics) {
          return {Obstacle::step_failed};
        }
        write_file(producer_file(assembly), join(_configuration.build_folders, {"\0", 1}));
        write_file(diagnostics_of(assembly), *diagnostics);
        sharing = {};
      }
    }
    const Obstacle obstacle = make_object(assemble_step(_line, _compiler, assembly, object), object,
                                          read_file(diagnostics_of(assembly)),
                                          split(read_file(producer_file(assembly)), '\0'));
    return obstacle == Obstacle::none ? sharing : Sharing{obstacle};
  }

  // Lists the build folders of the build that wrote the assembly.
  static fs::path producer_file(const fs::path& assembly) {
    return assembly.string() + ".producer";
  }

  Obstacle make_object(const Strings& arguments, const fs::path& object,
                       const std::string& earlier_diagnostics, Strings folders = {}) const {
    const auto diagnostics = step(arguments);
    if (!diagnostics) {
      return Obstacle::step_failed;
    }
    // The key leaves the build folder out, which is right only if the object does so too.
    append(folders, _configuration.build_folders);
    const std::string bytes = read_file(object);
    if (std::ranges::any_of(folders, [&](const std::string& folder) {
          return !folder.empty() && contains(bytes, folder);
        })) {
      return Obstacle::build_folder_in_output;
    }
    write_file(diagnostics_of(object), earlier_diagnostics + *diagnostics);
    return Obstacle::none;
  }

  void deliver(const fs::path& object) const {
    const std::string diagnostics =
        restore_build_folder(read_file(diagnostics_of(object)), _configuration);
    // A copy, since the build may change its object in place.
    const fs::path output = _line.outputs().front();
    fs::remove(output);
    fs::copy_file(object, output);
    std::fwrite(diagnostics.data(), 1, diagnostics.size(), stderr);
  }

  const CommandLine& _line;
  const Compiler& _compiler;
  const Configuration& _configuration;
  TemporaryFolder _scratch;
};

} // namespace

Sharing build_once(const CommandLine& line, const Compiler& compiler,
                   const Configuration& configuration) {
  if (configuration.share_folder.empty()) {
    return {Obstacle::sharing_off};
  }
  if (const Obstacle obstacle = obstacle_in_command(line); obstacle != Obstacle::none) {
    return {obstacle};
  }
  try {
    return SharedCompilation(line, compiler, configuration).run();
  } catch (const std::runtime_error&) {
    return {Obstacle::store_failed}; // the direct run reports it, if it matters to the build
  }
}

} // namespace flagcost::shim
