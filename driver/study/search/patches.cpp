#include "study/search/patches.hpp"

#include "base/support/process.hpp"

namespace flagcost::study {
namespace {

std::string with_edits(std::string text, std::vector<SourceEdit> edits) {
  std::ranges::stable_sort(edits, std::greater(), &SourceEdit::offset);
  for (const SourceEdit& edit : edits) {
    text.insert(edit.offset, edit.text);
  }
  return text;
}

std::string diff_of(const std::string& name, const std::string& before, const std::string& after) {
  const TemporaryFolder folder;
  write_file(folder / "before", before);
  write_file(folder / "after", after);
  // A tab ends a name that has spaces.
  const std::string end = contains(name, " ") ? "\t" : "";
  const Captured diff =
      capture({.arguments = {"diff", "--text", "--unified", "--label", "a/" + name + end, "--label",
                             "b/" + name + end, "before", "after"},
               .folder = folder.path()});
  if (diff.out.empty()) {
    fail("cannot make a patch: diff {}; install diffutils", describe(diff.outcome));
  }
  return diff.out;
}

bool applies_to(const fs::path& file, const std::string& patch) {
  const TemporaryFolder folder;
  write_file(folder / "file", read_file(file));
  write_file(folder / "patch", patch);
  return succeeded(
      capture({.arguments = {"patch", "--binary", "--force", "--fuzz=0", "file", "patch"},
               .folder = folder.path()})
          .outcome);
}

} // namespace

std::string Patches::name_of(const std::string& file) const {
  return _copy_to.empty() || !is_within(file, _copy_to)
             ? fs::path(file)
             : fs::path(file).lexically_relative(_copy_to);
}

std::optional<std::string> Patches::patch_for(const SourceEdit& edit) const {
  const std::string name = name_of(edit.file);
  const auto original = try_read_file(fs::path(edit.tree) / edit.file);
  auto edits = filtered(_kept, [&](const SourceEdit& one) { return one.file == edit.file; });
  if (!original || !fs::is_regular_file(fs::symlink_status(_source / name)) ||
      std::ranges::any_of(
          edits, [&](auto& one) { return one.offset == edit.offset && one.text == edit.text; })) {
    return std::nullopt;
  }
  const std::string before = with_edits(*original, edits);
  edits.push_back(edit);
  const std::string after = with_edits(*original, edits);
  const std::string whole = diff_of(name, *original, after);
  if (!applies_to(_source / name, whole)) {
    return std::nullopt;
  }
  return edits.size() == 1 ? whole : diff_of(name, before, after);
}

} // namespace flagcost::study
