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

// Returns the two bytes that name an ELF file's processor, or no text for any other file.
std::string_view processor_of(std::string_view file) {
  const bool is_elf = file.starts_with(ELFMAG) && file.size() >= sizeof(Elf32_Ehdr);
  return is_elf ? file.substr(offsetof(Elf32_Ehdr, e_machine), 2) : "";
}

std::string processor_of_file(const fs::path& file) {
  return std::string(processor_of(try_read_file(file, sizeof(Elf32_Ehdr)).value_or("")));
}

// Whether the object can be no part of programs for these processors, or holds only data, as one
// that wraps another target's code does.
bool needs_no_flags(std::string_view object, const Strings& processors) {
  using namespace std::string_view_literals;
  constexpr std::array other_formats{"\0asm"sv, "\x64\x86"sv, "\x4c\x01"sv, "\xcf\xfa\xed\xfe"sv};
  if (processor_of(object).empty()) { // WebAssembly, Windows with 64 and 32 bits, and macOS
    return std::ranges::any_of(other_formats,
                               [&](auto start) { return object.starts_with(start); });
  }
  const auto sections = shim::sections_of(object);
  const auto has_code = [](const shim::ElfSection& section) {
    return (section.header.sh_flags & SHF_EXECINSTR) != 0 && !section.content.empty();
  };
  return !contains(processors, processor_of(object)) ||
         (!sections.empty() && !shim::is_intermediate(object) &&
          std::ranges::none_of(sections, has_code));
}

// Before a link, rustc writes a table of symbols and copies of some crates to such a folder.
bool is_temporary_of_rustc(const fs::path& file) {
  static const Pattern folder(R"(/rustc\w{6}/[^/]+$)");
  return folder.find(file.native(), 0).has_value();
}

// rustc keeps some of its objects in the tree, and packs the standard library into an archive too.
bool is_from_rustc(const fs::path& file) {
  const auto is_unit = [](const std::string& name) { return name.ends_with(".rcgu.o"); };
  return is_unit(file) || is_temporary_of_rustc(file) || contains(file.native(), "/incremental/") ||
         (file.extension() == ".a" && std::ranges::any_of(binary::archive_members(file), is_unit));
}

// Lists the linked crates that were compiled before or elsewhere, other than the standard library.
Strings crates_without_flags(const build::Build& build) {
  Strings found;
  for (const auto& invocation : build.log) {
    for (const fs::path file : invocation.arguments) {
      if (file.extension() == ".rlib" && !contains(file.native(), "/lib/rustlib/") &&
          !find_by(build.crates, file.stem().native(), &shim::RustCall::file_stem) &&
          !is_temporary_of_rustc(file)) {
        append_new(found, {file.filename()});
      }
    }
  }
  return found;
}

} // namespace

bool is_compiler_check(const fs::path& source) {
  static const Pattern folder(
      R"(/(CMakeFiles/[34]\.|CMakeScratch/|CMakeTmp/|Modules/CMake|meson-private/))");
  return contains(Strings{"conftest", "conftstm"}, source.stem().string()) ||
         folder.find(source.native(), 0);
}

bool compiled_anything(const build::Build& build) {
  using Kind = shim::Invocation::Kind;
  const auto is_check = [](const fs::path& file) {
    return file == "/dev/null" || is_compiler_check(file);
  };
  return std::ranges::any_of(build.log, [&](const shim::Invocation& invocation) {
    // A source on standard input has no name, so the output must tell.
    const bool is_piped = invocation.sources.empty() && invocation.kind != Kind::link;
    return !std::ranges::all_of(is_piped ? invocation.outputs : invocation.sources, is_check);
  });
}

std::vector<shim::RustCall> crates_of(const build::Build& build) {
  return filtered(build.crates, [](const shim::RustCall& call) {
    return !call.source.empty() && !is_compiler_check(call.source);
  });
}

bool adds_only_linker_flags(const Flags& flags, const Flags& baseline) {
  const auto for_compiler = [](const Flags& all) {
    return shim::CommandLine(all.compile)
        .words_without({shim::Purpose::linker, shim::Purpose::executable_kind});
  };
  return flags.all() != baseline.all() && for_compiler(flags) == for_compiler(baseline);
}

std::optional<std::string> describe_foreign_code(const Evidence& evidence) {
  // These outlast stripping: the path in Rust's panic messages, and the start of Go's build record.
  constexpr std::array<std::pair<std::string_view, std::string_view>, 2> marks{
      {{"rustc", "library/core/src/"}, {"Go", "\xff Go buildinf:"}}};
  for (const auto& program : evidence.used.opened) {
    const binary::Binary file = binary::read_binary(program);
    for (const auto& [compiler, mark] : marks) {
      if (contains(file.content, mark) && (compiler == "Go" || crates_of(evidence.build).empty())) {
        return fmt::format("{} has code from {}, which the flags did not reach",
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

Evidence without_other_targets(Evidence evidence) {
  const auto is_loaded = [&](const fs::path& program) {
    return std::ranges::count(evidence.used.loaded, program) > 0;
  };
  const Strings running = transformed(filtered(evidence.used.opened, is_loaded), processor_of_file);
  std::erase_if(evidence.used.opened, [&](const fs::path& program) {
    return !running.empty() && !contains(running, processor_of_file(program));
  });
  return evidence;
}

Strings objects_without_flags(const Evidence& evidence) {
  const build::Build& build = evidence.build;
  const Strings processors = transformed(evidence.used.opened, processor_of_file);
  const auto is_exempt = [&](const fs::path& file) {
    const std::string content = try_read_file(file).value_or("");
    return std::ranges::all_of(shim::objects_in(content), [&](std::string_view object) {
      return needs_no_flags(object, processors);
    });
  };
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
  Strings found = crates_without_flags(build);
  for (const auto& file : files) {
    const std::string name = file.lexically_relative(build.tree).string();
    Strings names;
    if (!build.crates.empty() && is_from_rustc(file)) {
      continue;
    }
    if (file.extension() == ".o" && !is_compiler_check(file) && is_within(file, build.tree) &&
        !made.contains(file.filename())) {
      names.push_back(name);
    } else if (file.extension() == ".a") {
      for (const auto& member : binary::archive_members(file)) {
        // libtool renames the members whose names clash.
        const std::string plain = fs::path(member).filename().string();
        if (!made.contains(plain) &&
            !(plain.starts_with("lt") && made.contains(plain.substr(plain.find('-') + 1)))) {
          names.push_back(fmt::format("{}({})", name, plain));
        }
      }
    }
    append(found, names.empty() || is_exempt(file) ? Strings() : names);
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
