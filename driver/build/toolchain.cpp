#include "build/toolchain.hpp"

#include "support/environment.hpp"
#include "support/error.hpp"
#include "support/error_excerpt.hpp"
#include "support/hash.hpp"
#include "support/process.hpp"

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

// Not ccache under the compiler's name: it would look along PATH and find the shim again.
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

recipe::Dialect dialect_of(const fs::path& compiler) {
  const Captured macros = ask({compiler.string(), "-dM", "-E", "-x", "c", "/dev/null"});
  for (const auto& [family, macro] :
       {std::pair{"clang", "#define __clang_major__ "}, {"gcc", "#define __GNUC__ "}}) {
    if (const auto at = macros.out.find(macro); at != std::string::npos) {
      const char* number = macros.out.c_str() + at + std::string_view(macro).size();
      return {family, static_cast<unsigned>(std::strtoul(number, nullptr, 10))};
    }
  }
  fail("{} is neither gcc nor clang; name a C compiler such as gcc or clang-19. {}",
       compiler.string(), error_excerpt(macros.err));
}

std::string identity_of(const fs::path& program) {
  return program.empty() ? ""
                         : fmt::format("{} {} {} {}", program.string(),
                                       fs::canonical(program).string(), fs::file_size(program),
                                       fs::last_write_time(program).time_since_epoch().count());
}

std::optional<std::string> try_flags(const fs::path& compiler, const std::string& file,
                                     const Toolchain& toolchain, const recipe::FlagSet& flags) {
  const TemporaryFolder folder;
  write_file(folder / file, "static int one(void) { return 1; }\n"
                            "static int (*volatile pointer)(void) = one;\n"
                            "int main(void) { return pointer() - 1; }\n");
  // A flag that a tool only warns about and then ignores is unsupported too.
  Strings arguments{compiler.string(), file, "-o", "probe", "-Wl,--fatal-warnings"};
  if (toolchain.dialect.family == "clang") {
    append(arguments,
           {"-Werror=unused-command-line-argument", "-Werror=ignored-optimization-argument"});
  }
  for (const auto& source : flags.link_sources) {
    const std::string object = fmt::format("extra{}.o", arguments.size());
    const Captured extra =
        ask({toolchain.c_compiler.string(), "-fPIC", "-c", source.string(), "-o", object},
            folder.path());
    if (!extra.ok()) {
      return error_excerpt(extra.err);
    }
    arguments.push_back(object);
  }
  append(arguments, flags.flags);
  append(arguments, flags.link_flags);
  const Captured build = ask(arguments, folder.path());
  if (build.ok()) {
    return std::nullopt;
  }
  return build.err.empty() ? "the compiler " + describe(build.outcome) : error_excerpt(build.err);
}

} // namespace

Toolchain find_toolchain(const std::string& name) {
  Toolchain toolchain{.c_compiler = find_compiler(name)};
  if (toolchain.c_compiler.empty()) {
    fail("the compiler '{}' is not installed; install it, or give its path", name);
  }
  const std::string compiler = toolchain.c_compiler.string();
  if (contains(toolchain.c_compiler.filename().string(), "++")) {
    fail("'{}' is a C++ compiler; name the C compiler, and the C++ one follows from it", name);
  }
  toolchain.cxx_compiler = cxx_beside(toolchain.c_compiler);
  toolchain.dialect = dialect_of(toolchain.c_compiler);
  toolchain.version = first_line({compiler, "--version"});
  const auto tool = [&](const std::string& wanted) {
    return find_compiler(first_line({compiler, "-print-prog-name=" + wanted}));
  };
  const fs::path assembler = tool("as");
  const fs::path linker = tool("ld");
  toolchain.assembler_version = first_line({assembler.string(), "--version"});
  toolchain.linker_version = first_line({linker.string(), "--version"});
  Strings fields{toolchain.version, toolchain.assembler_version, toolchain.linker_version};
  for (const auto& program : {toolchain.c_compiler, toolchain.cxx_compiler, assembler, linker,
                              tool("cc1"), tool("cc1plus"), tool("ld.lld")}) {
    fields.push_back(identity_of(program));
  }
  toolchain.fingerprint = sha256_of_fields(fields);
  return toolchain;
}

std::optional<std::string> probe(const Toolchain& toolchain, const recipe::FlagSet& flags) {
  if (!flags.unsupported.empty()) {
    return flags.unsupported;
  }
  auto problem = try_flags(toolchain.c_compiler, "probe.c", toolchain, flags);
  // Some flags are for C++ alone.
  if (problem && !toolchain.cxx_compiler.empty() &&
      !try_flags(toolchain.cxx_compiler, "probe.cpp", toolchain, flags)) {
    return std::nullopt;
  }
  return problem;
}

} // namespace flagcost::build
