#include "base/support/trace_log.hpp"

#include "base/support/text.hpp"

#include <sys/stat.h>

namespace flagcost {

bool FileUse::has(Access access) const {
  return std::ranges::count(accesses, access) > 0;
}

bool FileUse::has_write() const {
  return std::ranges::any_of(accesses, is_writing);
}

bool FileUse::reads_earlier_content() const {
  return existed() &&
         std::ranges::find(accesses, Access::read) < std::ranges::find(accesses, Access::replace);
}

std::int64_t change_time(const fs::path& path) {
  struct stat status{};
  if (lstat(path.c_str(), &status) != 0) {
    return 0;
  }
  // Some read-only file systems give every file the time 0.
  return std::max<std::int64_t>(status.st_ctim.tv_sec * 1'000'000'000 + status.st_ctim.tv_nsec, 1);
}

// An entry has five fields, and a NUL ends each.
std::string to_log_entry(const FileEvent& event) {
  return join({std::to_string(static_cast<int>(event.access)), event.spelling, event.path,
               std::to_string(event.changed_at), event.by_own_program ? "own" : "", ""},
              {"\0", 1});
}

FileUses read_trace_log(std::string_view log) {
  constexpr std::size_t entry_fields = 5;
  const Strings fields = split(log, '\0');
  FileUses uses;
  for (std::size_t i = 0; i + entry_fields < fields.size(); i += entry_fields) {
    FileUse& use = uses.try_emplace(fields[i + 2], FileUse{.changed_at = std::stoll(fields[i + 3])})
                       .first->second;
    const auto access = static_cast<Access>(std::stoi(fields[i]));
    use.accesses.push_back(access);
    use.spellings.insert(fields[i + 1]);
    use.is_read_by_own_program |= access == Access::read && !fields[i + 4].empty();
    use.is_loaded_by_own_program |= access == Access::load && !fields[i + 4].empty();
  }
  return uses;
}

} // namespace flagcost
