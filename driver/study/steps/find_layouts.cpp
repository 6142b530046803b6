#include "study/steps/find_layouts.hpp"

namespace flagcost::study {
namespace {

// Returns each file with the folder of the build that linked it.
std::map<fs::path, fs::path> files_to_move(const verify::Evidence& evidence) {
  std::map<fs::path, fs::path> files;
  const auto is_loaded = [&](const fs::path& file) {
    return !evidence.is_watched || std::ranges::count(evidence.used.loaded, file) > 0;
  };
  for (const fs::path& program : filtered(evidence.used.opened, is_loaded)) {
    files[program] = evidence.build.tree.parent_path();
  }
  for (const auto& library : evidence.library_set.libraries) {
    for (const auto& [name, file] : library->files) {
      if (const fs::path copy = build::library_folder_of(evidence.build.tree) / name;
          is_loaded(copy) && library->name() != rust_library) {
        files[copy] = library->build.tree.parent_path();
      }
    }
  }
  return files;
}

// A layout has the same code, but neither the same bytes nor the debug information.
std::optional<std::string> why_run_needs_original(const fs::path& file, const run::Usage& used) {
  if (std::ranges::any_of(used.written_in_tree, std::bind_front(is_within, file))) {
    return "the run changes it";
  }
  if (std::ranges::count(used.self_reading, file) > 0) {
    return "it reads its own file";
  }
  return std::nullopt;
}

} // namespace

Strings find_layouts(const verify::Evidence& evidence, build::Layouts& layouts) {
  constexpr std::size_t most_unwatched = 16;
  const auto files = files_to_move(evidence);
  if (!evidence.is_watched && files.size() > most_unwatched) {
    return {"its code could not be moved, as --no-watch hides which of its many programs run"};
  }
  std::map<std::string, Strings> unmoved; // by the reason
  for (const auto& [file, linked_in] : files) {
    const auto obstacle = why_run_needs_original(file, evidence.used);
    if (const auto reason = obstacle ? obstacle : layouts.add(file, linked_in)) {
      unmoved[*reason].push_back(evidence.short_name(file));
    }
  }
  return transformed(unmoved, [](const auto& entry) {
    return fmt::format("the code of {} could not be moved, as {}", join(entry.second, ", "),
                       entry.first);
  });
}

} // namespace flagcost::study
