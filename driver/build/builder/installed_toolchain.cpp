#include "base/support/environment.hpp"
#include "base/support/hash.hpp"
#include "build/builder/missing_package.hpp"
#include "build/builder/toolchain.hpp"
#include "build/shim/command_line.hpp"
#include "build/shim/shim_folder.hpp"

#include <cstdlib>

namespace flagcost::build {
namespace {

constexpr double probe_seconds = 60;

Captured ask(const Strings& arguments, const fs::path& folder = {}) {
  return capture({.arguments = arguments, .folder = folder, .timeout_seconds = probe_seconds});
}

std::string first_line(const Strings& arguments) {
  const Strings printed = lines(ask(arguments).out);
  return printed.empty() ? "" : printed.front();
}

// Skips ccache under a compiler's name, because it would search PATH and find the shim again.
fs::path find_compiler(const std::string& name) {
  for (const auto& path : find_programs(name)) {
    if (fs::canonical(path).filename() != "ccache") {
      return path;
    }
  }
  return {};
}

fs::path cxx_beside(const fs::path& c_compiler) {
  const std::string name = c_compiler.filename().string();
  for (const auto& [c, cxx] : {std::pair{"clang", "clang++"}, {"gcc", "g++"}, {"cc", "c++"}}) {
    if (const auto at = name.rfind(c); at != std::string::npos) {
      const std::string cxx_name = std::string(name).replace(at, std::string_view(c).size(), cxx);
      return find_compiler((c_compiler.parent_path() / cxx_name).string());
    }
  }
  return {};
}

std::string file_stamp(const fs::path& program) {
  return program.empty() ? ""
                         : fmt::format("{} {} {} {}", program.string(),
                                       fs::canonical(program).string(), fs::file_size(program),
                                       fs::last_write_time(program).time_since_epoch().count());
}

class InstalledToolchain : public Toolchain {
public:
  explicit InstalledToolchain(Identity identity) : _identity(std::move(identity)) {}

  const Identity& identity() const override { return _identity; }

  std::optional<std::string> why_unsupported(const Flags& flags) const override {
    if (const auto problem = why_target_ignores(flags)) {
      return problem;
    }
    // The C compiler accepts this flag without a look at the library.
    if (!_identity.cxx_compiler.empty() && contains(flags.compile, "-stdlib=libc++")) {
      Flags with_header = flags;
      append(with_header.compile, {"-include", "__config"}); // only libc++ has this one
      return try_flags(_identity.cxx_compiler, "probe.cpp", with_header);
    }
    const auto problem = try_flags(_identity.tools.compiler_path, "probe.c", flags);
    // Some flags are for C++ alone.
    const bool works_for_cxx = problem && !_identity.cxx_compiler.empty() &&
                               !try_flags(_identity.cxx_compiler, "probe.cpp", flags);
    return works_for_cxx ? std::nullopt : problem;
  }

  Environment intercept(const fs::path& folder, shim::Settings settings) const override {
    settings.c_compiler = _identity.tools.compiler_path;
    settings.cxx_compiler = _identity.cxx_compiler;
    Environment environment = shim::install(folder, settings);
    for (const auto& [name, program] : _identity.llvm_tools) {
      fs::create_symlink(program, shim::stand_in_folder(folder) / name);
    }
    return environment;
  }

private:
  // clang objects to an -m option of another architecture only if the command has nothing for the
  // linker, so it is asked without those arguments.
  std::optional<std::string> why_target_ignores(const Flags& flags) const {
    const auto is_for_target = [](const std::string& flag) { return flag.starts_with("-m"); };
    if (_identity.dialect.family != "clang" || std::ranges::none_of(flags.compile, is_for_target)) {
      return std::nullopt;
    }
    Strings arguments{
        _identity.tools.compiler_path.string(), "-###", "-c", "-x", "c++", "/dev/null",
        "-Werror=unused-command-line-argument"};
    append(arguments, shim::CommandLine(flags.compile)
                          .words_without({shim::Purpose::linker, shim::Purpose::library}));
    for (const auto& line : lines(ask(arguments).err)) {
      if (contains(line, "error: ") && contains(line, " '-m")) {
        return line;
      }
    }
    return std::nullopt;
  }

  // Builds a tiny program with the flags, and returns why that failed.
  std::optional<std::string> try_flags(const fs::path& compiler, const std::string& file,
                                       const Flags& flags) const {
    const TemporaryFolder folder;
    write_file(folder / file, "static int one(void) { return 1; }\n"
                              "static int (*volatile pointer)(void) = one;\n"
                              "int main(void) { return pointer() - 1; }\n");
    // A flag that a tool only warns about and then ignores is unsupported too.
    Strings arguments{compiler.string(), file, "-o", "probe", "-Wl,--fatal-warnings"};
    if (_identity.dialect.family == "clang") {
      append(arguments,
             {"-Werror=unused-command-line-argument", "-Werror=ignored-optimization-argument"});
    }
    try {
      const auto sources = transformed(flags.link_sources, &LinkSource::path);
      append(arguments,
             shim::compile_link_sources(_identity.tools.compiler_path, sources, folder.path()));
    } catch (const Error& error) {
      return error.what();
    }
    append(arguments, flags.compile);
    append(arguments, flags.link);
    const Captured build = ask(arguments, folder.path());
    if (build.ok()) {
      return std::nullopt;
    }
    if (build.err.empty()) {
      return "the compiler " + describe(build.outcome);
    }
    // gcc does not say which linker it has looked for.
    const Strings linkers =
        filtered(arguments, [](auto& flag) { return flag.starts_with("-fuse-ld"); });
    const std::string errors =
        replace_all(build.err, "cannot find 'ld'", "cannot find " + join(linkers, " "));
    return error_excerpt(errors) + advice_on_package(errors, _identity.dialect);
  }

  Identity _identity;
};

} // namespace

std::shared_ptr<const Toolchain> find_installed_toolchain(const std::string& compiler) {
  const fs::path path = find_compiler(compiler);
  if (path.empty()) {
    fail("the compiler '{}' is not installed; install it, or give its path", compiler);
  }
  if (contains(path.filename().string(), "++")) {
    fail("'{}' is a C++ compiler; name the C compiler, and the C++ one follows from it", compiler);
  }
  Toolchain::Identity identity{.cxx_compiler = cxx_beside(path), .dialect = shim::dialect_of(path)};
  const auto tool = [&](const std::string& name) {
    return find_compiler(first_line({path.string(), "-print-prog-name=" + name}));
  };
  const auto version_of = [](const fs::path& program) {
    return first_line({program.string(), "--version"});
  };
  const fs::path assembler = tool("as");
  const fs::path linker = tool("ld");
  identity.tools = {version_of(path), version_of(assembler), version_of(linker), path};
  for (const auto* name : {"llvm-ar", "llvm-ranlib", "llvm-nm", "llvm-profdata"}) {
    if (const fs::path program = identity.dialect.family == "clang" ? tool(name) : "";
        !program.empty()) {
      identity.llvm_tools[name] = program;
    }
  }
  Strings fields{identity.tools.compiler, identity.tools.assembler, identity.tools.linker};
  for (const auto& program : {path, identity.cxx_compiler, assembler, linker, tool("cc1"),
                              tool("cc1plus"), tool("ld.lld")}) {
    fields.push_back(file_stamp(program));
  }
  identity.fingerprint = sha256_of_fields(fields);
  return std::make_shared<const InstalledToolchain>(std::move(identity));
}

} // namespace flagcost::build
