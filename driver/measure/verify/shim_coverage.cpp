#include "audit/binary/binary.hpp"
#include "base/support/hash.hpp"
#include "base/support/mapped_file.hpp"
#include "build/shim/links.hpp"
#include "build/shim/object_files.hpp"
#include "measure/verify/checks.hpp"

#include <set>

namespace flagcost::verify {
namespace {

// Outputs are known by their names alone, because builds move and copy what they make.
std::set<fs::path> names_of_outputs(const build::Build& build) {
  std::set<fs::path> names;
  for (const auto& invocation : build.log) {
    for (const auto& output : invocation.outputs) {
      names.insert(output.filename());
    }
  }
  return names;
}

} // namespace

bool is_compiler_check(const fs::path& source) {
  static const Pattern folder(
      R"(/(CMakeFiles/[34]\.|CMakeScratch/|CMakeTmp/|Modules/CMake|meson-private/))");
  return contains(Strings{"conftest", "conftstm"}, source.stem().string()) ||
         folder.find(source.native(), 0);
}

bool compiled_anything(const build::Build& build) {
  return std::ranges::any_of(build.log, [](const shim::Invocation& invocation) {
    return !std::ranges::all_of(invocation.sources, is_compiler_check);
  });
}

bool adds_only_linker_flags(const Flags& flags, const Flags& baseline) {
  const auto for_compiler = [](const Flags& all) {
    return shim::CommandLine(all.compile)
        .words_without({shim::Purpose::linker, shim::Purpose::executable_kind});
  };
  return flags != baseline && for_compiler(flags) == for_compiler(baseline);
}

std::optional<std::string> describe_foreign_code(const Evidence& evidence) {
  // These outlast stripping: the path in Rust's panic messages, and the start of Go's build record.
  constexpr std::array<std::pair<std::string_view, std::string_view>, 2> marks{
      {{"rustc", "library/core/src/"}, {"Go", "\xff Go buildinf:"}}};
  for (const auto& program : evidence.used.opened) {
    const binary::Binary file = binary::read_binary(program);
    for (const auto& [compiler, mark] : marks) {
      if (contains(file.content, mark)) {
        return fmt::format("{} has code from {}, which a C compiler's flags do not reach",
                           evidence.short_name(program), compiler);
      }
    }
  }
  return std::nullopt;
}

std::vector<fs::path> programs_without_flags(const Evidence& evidence) {
  const auto made = names_of_outputs(evidence.build);
  return filtered(evidence.used.opened, [&](const fs::path& program) {
    const std::string fingerprint = shim::fingerprint_of(MappedFile(program).content());
    if (!fingerprint.empty() &&
        shim::find_link(evidence.build.tree.parent_path() / "shim", fingerprint)) {
      return false;
    }
    return std::ranges::none_of(evidence.programs, [&](const fs::path& original) {
      return made.contains(original.filename()) &&
             (original == program || (fs::file_size(original) == fs::file_size(program) &&
                                      sha256_of_file(original) == sha256_of_file(program)));
    });
  });
}

Strings objects_without_flags(const build::Build& build) {
  std::set<fs::path> files;
  for (const auto& invocation : build.log) {
    for (const auto& word :
         invocation.kind == shim::Invocation::Kind::compile ? Strings() : invocation.arguments) {
      if (!word.starts_with('-') && word.ends_with(".o")) {
        files.insert((invocation.directory / word).lexically_normal());
      }
    }
  }
  std::ranges::copy(files_below(build.tree), std::inserter(files, files.end()));
  const auto made = names_of_outputs(build);
  Strings found;
  for (const auto& file : files) {
    const std::string name = file.lexically_relative(build.tree).string();
    if (file.extension() == ".o" && !is_compiler_check(file) && is_within(file, build.tree) &&
        !made.contains(file.filename())) {
      found.push_back(name);
    } else if (file.extension() == ".a") {
      for (const auto& member : binary::archive_members(file)) {
        // libtool renames the members whose names clash.
        const std::string plain = fs::path(member).filename().string();
        if (!made.contains(plain) &&
            !(plain.starts_with("lt") && made.contains(plain.substr(plain.find('-') + 1)))) {
          found.push_back(fmt::format("{}({})", name, plain));
        }
      }
    }
  }
  // An object that lies in the tree and in an archive counts once.
  std::set<std::string> seen;
  std::erase_if(found, [&](const std::string& name) {
    const std::size_t start = name.find_last_of("/(") + 1;
    return !seen.insert(name.substr(start, name.rfind(".o") - start)).second;
  });
  return found;
}

} // namespace flagcost::verify
