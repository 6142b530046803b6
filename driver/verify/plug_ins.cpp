#include "verify/plug_ins.hpp"

#include "binary/binary.hpp"
#include "recipe/options.hpp"
#include "verify/checks.hpp"

#include <utility>

namespace flagcost::verify {
namespace {

bool forbids_dlopen(const Variant& variant) {
  return contains(recipe::single_options(variant.flags.all()), "-Wl,-z,nodlopen");
}

std::string blame_nodlopen(const Variant& variant, const std::string& library) {
  const std::string name = split(variant.name, '@').front();
  // A variant that was given as NAME=FLAGS cannot be named in an expression.
  const bool has_own_flags = variant.recipe.starts_with(variant.name + "=");
  return fmt::format(
      "the cause is -z nodlopen, which makes dlopen refuse {}; leave that flag out{}", library,
      has_own_flags || variant.ablation.role != Role::none
          ? ""
          : " with -v " + name + "~nodlopen" + variant.name.substr(name.size()));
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

struct LoadedFile {
  fs::path path;
  std::string soname;
  Strings needed;
  bool refuses_dlopen = false;
  bool loads_at_start = false; // it is a program, or a program needs it
};

std::vector<LoadedFile> files_loaded_by(const run::Usage& used) {
  std::vector<LoadedFile> files;
  for (const auto& path : used.loaded) {
    try {
      const binary::Binary file = binary::read_binary(path);
      files.push_back({path, file.soname, file.needed, file.refuses_dlopen,
                       file.kind == binary::BinaryKind::executable});
    } catch (const Error&) {
      continue; // it is a script
    }
  }
  Strings needed;
  // Without a soname, libz.so.1.3 may be needed as libz.so.
  const auto is_needed = [&](const LoadedFile& file) {
    return contains(needed, file.soname) || std::ranges::any_of(needed, [&](const auto& name) {
             return provides({file.path}, name);
           });
  };
  for (std::size_t known = SIZE_MAX; std::exchange(known, needed.size()) != needed.size();) {
    for (auto& file : files) {
      file.loads_at_start = file.loads_at_start || is_needed(file);
      append_new(needed, file.loads_at_start ? file.needed : Strings());
    }
  }
  return files;
}

} // namespace

// The loader maps a library before it refuses it, so the watched run shows it as loaded.
std::optional<std::string> describe_refused_plug_in(const Variant& variant,
                                                    const Workload& workload, const fs::path& tree,
                                                    const run::Usage& used) {
  // A program that has gone may have needed any of the libraries.
  const auto is_gone = [](const fs::path& file) { return change_time(file) == 0; };
  if (!forbids_dlopen(variant) || may_preload(workload, used) ||
      std::ranges::any_of(used.loaded, is_gone)) {
    return std::nullopt;
  }
  for (const auto& file : files_loaded_by(used)) {
    if (!file.loads_at_start && is_within(file.path, tree) && file.refuses_dlopen) {
      return blame_nodlopen(variant, file.path.lexically_relative(tree).string());
    }
  }
  return std::nullopt;
}

std::optional<std::string> describe_refusal_in(const Variant& variant, const std::string& reason) {
  if (forbids_dlopen(variant) && contains(reason, "cannot be dlopen()ed")) {
    return blame_nodlopen(variant, "the build's libraries");
  }
  return std::nullopt;
}

} // namespace flagcost::verify
