#include "base/support/hash.hpp"
#include "measure/verify/checks.hpp"

namespace flagcost::verify {
namespace {

// Returns what a run can learn of a file by asking for it, or by reading it.
std::string appearance_of(const fs::path& path, bool is_read) {
  std::error_code absent;
  const fs::file_status status = fs::status(path, absent);
  Strings fields{std::to_string(static_cast<int>(status.type()))};
  if (fs::is_regular_file(status)) {
    append(fields, {std::to_string(fs::file_size(path)), is_read ? sha256_of_file(path) : ""});
  } else if (fs::is_directory(status) && is_read) {
    for (const fs::path& entry : fs::directory_iterator(path)) {
      fields.push_back(entry.filename());
    }
    std::ranges::sort(fields);
  }
  return sha256_of_fields(fields);
}

} // namespace

BuildFiles files_asked_for(const Evidence& evidence) {
  const fs::path& tree = evidence.build.tree;
  BuildFiles files{tree};
  const auto add = [&](const fs::path& path, bool is_read) {
    if (is_within(path, tree)) {
      files.in_tree[path.lexically_relative(tree)] = is_read;
    } else if (is_read && (evidence.build.outside.written.contains(path) ||
                           is_within(path, build::library_folder_of(tree)))) {
      files.elsewhere.push_back(path);
    }
  };
  for (const auto& [path, is_read] : evidence.used.asked_for) {
    add(path, is_read);
  }
  // A run that renamed a folder may have read its files under their new names, so they all count as
  // read. So does the whole tree if the run was not watched.
  const bool is_unseen = evidence.workload.is_run() && !evidence.is_watched;
  for (const fs::path& folder : is_unseen ? std::vector{tree} : evidence.used.written_in_tree) {
    for (const fs::path& path :
         fs::is_directory(folder) ? entries_below(folder) : std::vector<fs::path>()) {
      add(path, true);
    }
  }
  return files;
}

bool have_same_files(const BuildFiles& one, const BuildFiles& other) {
  const auto contents = [](const BuildFiles& files) {
    return transformed(files.elsewhere,
                       [](const fs::path& path) { return appearance_of(path, true); });
  };
  return one.in_tree == other.in_tree && contents(one) == contents(other) &&
         std::ranges::all_of(one.in_tree, [&](const auto& entry) {
           const auto& [path, is_read] = entry;
           return appearance_of(one.tree / path, is_read) ==
                  appearance_of(other.tree / path, is_read);
         });
}

} // namespace flagcost::verify
