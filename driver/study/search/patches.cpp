#include "study/search/patches.hpp"

#include "base/support/hash.hpp"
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

} // namespace

std::string Patches::name_of(const std::string& file) const {
  return _copy_to.empty() || !is_within(file, _copy_to)
             ? fs::path(file)
             : fs::path(file).lexically_relative(_copy_to);
}

std::optional<std::string> Patches::patch_for(const SourceEdit& edit) const {
  const std::string name = name_of(edit.file);
  const auto original = try_read_file(_source / name);
  auto edits = filtered(_kept, [&](const SourceEdit& one) { return one.file == edit.file; });
  if (!original || sha256(*original) != edit.file_sha256 || fs::is_symlink(_source / name) ||
      std::ranges::any_of(
          edits, [&](auto& one) { return one.offset == edit.offset && one.text == edit.text; })) {
    return std::nullopt;
  }
  const TemporaryFolder folder;
  write_file(folder / "before", with_edits(*original, edits));
  edits.push_back(edit);
  write_file(folder / "after", with_edits(*original, edits));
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

} // namespace flagcost::study
