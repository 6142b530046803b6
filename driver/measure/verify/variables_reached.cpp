#include "base/support/mapped_file.hpp"
#include "base/support/variables_protocol.hpp"
#include "build/shim/object_files.hpp"
#include "measure/run/program_variables.hpp"
#include "measure/verify/checks.hpp"

namespace flagcost::verify {
namespace {

// Returns the first of these functions that the file defines, or no text.
std::string first_defined_in(const fs::path& file, const Strings& functions) {
  const binary::Binary binary = binary::read_binary(file);
  const auto found = std::ranges::find_if(binary.symbols, [&](const binary::Symbol& symbol) {
    return !symbol.local && contains(functions, symbol.name);
  });
  return found == binary.symbols.end() ? "" : std::string(found->name);
}

const fs::path* file_loaded_as(const fs::path& library, const run::Usage& used) {
  const auto found = std::ranges::find_if(used.loaded, [&](const fs::path& file) {
    std::error_code absent;
    return library.is_absolute() ? fs::equivalent(file, library, absent)
                                 : provides({file}, library);
  });
  return found == used.loaded.end() ? nullptr : &*found;
}

// An allocator that is loaded but never called would seem to cost nothing.
std::optional<std::string> why_allocator_is_unused(const Evidence& evidence,
                                                   const std::vector<fs::path>& allocators,
                                                   const fs::path& program) {
  static const Strings of_own_allocator{"malloc", "je_malloc", "_rjem_malloc", "mi_malloc",
                                        "tc_malloc"};
  if (allocators.size() > 1) {
    return fmt::format("{} and {} both define malloc, and only the first would be called; measure "
                       "them as separate variants",
                       allocators[0].filename().string(), allocators[1].filename().string());
  }
  const std::string own = allocators.empty() ? "" : first_defined_in(program, of_own_allocator);
  if (own.empty()) {
    return std::nullopt;
  }
  return fmt::format("{} has its own {}, which {} does not replace; build it for the C library's "
                     "allocator",
                     evidence.short_name(program), own, allocators[0].filename().string());
}

} // namespace

std::optional<std::string> why_variables_missed(const Evidence& evidence) {
  const run::Usage& used = evidence.used;
  if (variables_among(evidence.variant.settings).empty() || !evidence.is_watched) {
    return std::nullopt;
  }
  const auto measured = filtered(used.given_variables, [&](const fs::path& program) {
    return is_within(program, evidence.build.tree) || std::ranges::count(used.hosts, program) > 0;
  });
  // A program that got its variables has dropped the library that hands them out.
  if (measured.empty() || provides(used.loaded_by_build, std::string(program_variables::library))) {
    return "its variables did not reach the program; that must lie below $BUILD or load the "
           "build's code, and be started by a shell or a dynamically linked tool that keeps "
           "LD_PRELOAD";
  }
  const Strings libraries = run::preloaded_in(evidence.build.tree, evidence.variant.settings);
  for (const fs::path& program : libraries.empty() ? std::vector<fs::path>() : measured) {
    if (shim::loader_requests_of(MappedFile(program).content()).interpreter.empty()) {
      return fmt::format(
          "{} is linked statically, so nothing can be preloaded; link without -static",
          evidence.short_name(program));
    }
  }
  std::vector<fs::path> allocators;
  for (const std::string& library : libraries) {
    const fs::path* const file = file_loaded_as(library, used);
    if (!file) {
      return fmt::format("the run did not load {}; check that it is a library for x86-64, and give "
                         "its whole path",
                         library);
    }
    if (!first_defined_in(*file, {"malloc"}).empty()) {
      allocators.push_back(*file);
    }
  }
  for (const fs::path& program : measured) {
    if (auto reason = why_allocator_is_unused(evidence, allocators, program)) {
      return reason;
    }
  }
  return std::nullopt;
}

} // namespace flagcost::verify
