#include "base/support/mapped_file.hpp"
#include "build/shim/object_files.hpp"
#include "measure/run/program_variables.hpp"
#include "measure/verify/checks.hpp"

namespace flagcost::verify {
namespace {

bool defines_malloc(const binary::Binary& file) {
  return std::ranges::any_of(file.symbols, [](const binary::Symbol& symbol) {
    return !symbol.local && symbol.name == "malloc";
  });
}

// Allocators that are linked in under other names are known by their messages, which stripping
// leaves. Rust's default one needs more of the C library than the rest of its standard library
// does.
bool has_own_allocator(const binary::Binary& program) {
  const auto holds = [&](std::string_view text) { return contains(program.content, text); };
  const auto imports = [&](std::string_view name) {
    return std::ranges::count(std::views::values(program.imports), name) > 0;
  };
  const bool loads_standard_library = contains(join(program.needed, " "), "libstd");
  return defines_malloc(program) || holds("<jemalloc>: ") || holds("mimalloc: ") ||
         holds("src/tcmalloc.cc") ||
         (program.has_rust_code && (imports("malloc") || !loads_standard_library) &&
          !imports("calloc") && !imports("posix_memalign"));
}

// glibc has moved these checks to a library, and without that it ignores the settings.
bool lacks_heap_checks(const Evidence& evidence) {
  const std::string settings = join(evidence.variant.settings, " ");
  return (contains(settings, "glibc.malloc.check=") || contains(settings, "MALLOC_CHECK_=")) &&
         !provides(evidence.used.loaded, "libc_malloc_debug.so");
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
  if (allocators.size() > 1) {
    return fmt::format("{} and {} both define malloc, and only the first would be called; measure "
                       "them as separate variants",
                       allocators[0].filename().string(), allocators[1].filename().string());
  }
  if (allocators.empty() || !has_own_allocator(binary::read_binary(program))) {
    return std::nullopt;
  }
  return fmt::format(
      "{} has its own allocator, which {} does not replace; build it for that of the "
      "C library",
      evidence.short_name(program), allocators[0].filename().string());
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
  // A server's client goes without them, and a test may start a program in any environment.
  const bool needs_all = evidence.workload.run.server.start.empty() && !evidence.is_of_tests;
  if (measured.empty() || (needs_all && !used.without_variables.empty())) {
    return "its variables did not reach every start of the program; that must lie below $BUILD or "
           "load the "
           "build's code, and be started by a shell or a dynamically linked tool that keeps "
           "LD_PRELOAD";
  }
  if (lacks_heap_checks(evidence)) {
    return "glibc checks the heap only with libc_malloc_debug.so preloaded; use malloc-check";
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
    if (defines_malloc(binary::read_binary(*file))) {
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
