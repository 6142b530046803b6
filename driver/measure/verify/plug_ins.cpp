#include "measure/verify/plug_ins.hpp"

#include "audit/binary/binary.hpp"
#include "base/recipe/options.hpp"
#include "measure/verify/checks.hpp"

namespace flagcost::verify {
namespace {

bool forbids_dlopen(const Variant& variant) {
  return contains(recipe::single_options(variant.flags.all()), "-Wl,-z,nodlopen");
}

// A preloaded library has no dependant either, but the loader accepts it.
bool may_preload(const Workload& workload, const run::Usage& used) {
  constexpr std::size_t longest_script = 65'536;
  return contains(workload.run.script + workload.run.server.start, "LD_PRELOAD") ||
         std::ranges::any_of(used.opened, [](const fs::path& file) {
           std::error_code gone;
           const std::string text = fs::is_regular_file(file, gone)
                                        ? try_read_file(file, longest_script).value_or("")
                                        : "";
           return !contains(text, {"\0", 1}) && contains(text, "LD_PRELOAD");
         });
}

} // namespace

// The loader maps a library before it refuses it, so the watched run shows it as loaded.
std::optional<std::string> refused_plug_in(const Variant& variant, const Workload& workload,
                                           const fs::path& tree, const run::Usage& used) {
  // A program that has gone may have needed any of the libraries.
  const auto is_gone = [](const fs::path& file) { return change_time(file) == 0; };
  if (!forbids_dlopen(variant) || may_preload(workload, used) ||
      std::ranges::any_of(used.loaded, is_gone)) {
    return std::nullopt;
  }
  Strings needed;
  std::map<fs::path, std::string> refusing; // the build's libraries, each with its soname
  for (const auto& path : filtered(used.loaded, [](const fs::path& file) {
         return kind_of_file(file) == FileKind::program;
       })) {
    try {
      const binary::Binary file = binary::read_binary(path);
      append_new(needed, file.needed);
      if (file.refuses_dlopen && file.kind != binary::BinaryKind::executable &&
          is_within(path, tree)) {
        refusing[path] = file.soname;
      }
    } catch (const Error&) {
      continue; // it is for 32 bits
    }
  }
  // Only dlopen can have asked for a library that no loaded file needs.
  for (const auto& [path, soname] : refusing) {
    if (!contains(needed, soname) &&
        std::ranges::none_of(needed, std::bind_front(provides, std::vector{path}))) {
      return path.lexically_relative(tree).string();
    }
  }
  return std::nullopt;
}

Failure blame_nodlopen(Failure failure, const Variant& variant,
                       const std::optional<std::string>& plug_in) {
  const bool is_refused =
      plug_in || (contains(failure.reason, "cannot be dlopen()ed") && forbids_dlopen(variant));
  // A failure that was stored before the study was resumed names the cause already.
  if (!is_refused || contains(failure.reason, "-z nodlopen")) {
    return failure;
  }
  failure.reason +=
      fmt::format("; the cause is -z nodlopen, which makes dlopen refuse {}; leave that flag out",
                  plug_in.value_or("the build's libraries"));
  if (!variant.set.empty() && variant.ablation.role == Role::none) {
    failure.reason +=
        fmt::format(" with -v {}~nodlopen{}{}", variant.set,
                    variant.named_compiler.empty() ? "" : "@", variant.named_compiler);
  }
  return failure;
}

} // namespace flagcost::verify
