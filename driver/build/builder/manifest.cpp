#include "build/builder/manifest.hpp"

#include "base/support/hash.hpp"

#include <unistd.h>

#include <mutex>

namespace flagcost::build {
namespace {

// No file is ever in this state, so a build that has it is not reused.
constexpr std::string_view changed_while_building = "changed while building";

// All builds read the same compiler and headers, so each is hashed once while it is unchanged.
std::string hash_of_input(const fs::path& file) {
  static std::mutex mutex;
  static std::map<std::pair<fs::path, std::int64_t>, std::string> hashes;
  const fs::path real = fs::canonical(file);
  const std::lock_guard lock(mutex);
  std::string& hash = hashes[{real, change_time(real)}];
  if (hash.empty()) {
    hash = access(real.c_str(), R_OK) == 0 ? sha256_of_file(real) : "unreadable";
  }
  return hash;
}

std::string size_and_time(const fs::path& file) {
  return fmt::format("{} {}", fs::file_size(file),
                     fs::last_write_time(file).time_since_epoch().count());
}

std::string hash_of_names(const fs::path& folder) {
  Strings names;
  for (const auto& entry :
       fs::directory_iterator(folder, fs::directory_options::skip_permission_denied)) {
    names.push_back(entry.path().filename());
  }
  std::ranges::sort(names);
  return sha256_of_fields(names);
}

// Only a hash is kept, since a value may be a secret.
std::string hash_of_value(const Variables& variables, const std::string& name) {
  return variables.contains(name) ? sha256(variables.at(name)) : "unset";
}

bool is_linker_input(const fs::path& file) {
  return file.has_extension() && kind_of_file(file) != FileKind::other;
}

// Whether the file may be a script or a Makefile of the project. Source code reads no variable
// while it is compiled.
bool may_name_variables(const fs::path& file) {
  static const Strings source_code{".c",   ".h",   ".cc", ".hh", ".cpp",
                                   ".hpp", ".cxx", ".s",  ".S",  ".rmeta"};
  std::error_code gone;
  return !is_within(file, "/usr") && fs::is_regular_file(file, gone) &&
         !contains(source_code, file.extension().string()) && kind_of_file(file) == FileKind::other;
}

} // namespace

std::string Manifest::state_of(Role role, const fs::path& path) {
  std::error_code absent;
  const fs::file_status status =
      role == Role::in_tree ? fs::symlink_status(path, absent) : fs::status(path, absent);
  if (role == Role::listed && fs::is_directory(status)) {
    return hash_of_names(path);
  }
  if (!fs::is_regular_file(status)) {
    const fs::path target =
        role == Role::in_tree ? fs::read_symlink(path, absent) : fs::canonical(path, absent);
    return fmt::format("type {} {}", static_cast<int>(status.type()), target.string());
  }
  if (role == Role::in_tree) {
    return size_and_time(path) +
           (kind_of_file(path) == FileKind::program ? sha256_of_file(path) : "");
  }
  if (role == Role::written) {
    return hash_of_input(path);
  }
  return fmt::format("{:o} {}", static_cast<unsigned>(status.permissions()),
                     role == Role::looked_at ? size_and_time(path) + fs::canonical(path).string()
                                             : hash_of_input(path));
}

void Manifest::add_outside(const fs::path& path, const FileUse& use) {
  std::error_code absent;
  const bool is_file = fs::is_regular_file(path, absent);
  const bool has_changed = !fs::is_directory(path, absent) && change_time(path) != use.changed_at;
  const bool is_written = use.has_write() && (has_changed || !use.existed());
  if (is_written && is_file) {
    add(Role::written, path);
  }
  if (is_file && use.has(Access::read) && is_linker_input(path)) {
    _states[{Role::linked, path}];
  }
  if (is_written && !use.reads_earlier_content()) {
    return;
  }
  Role role = use.has(Access::read) || use.has(Access::load) ? Role::read : Role::looked_at;
  role = use.has(Access::list) ? Role::listed : role;
  add(role, path);
  for (const auto& spelling : use.spellings) { // a link on the way may come to lead elsewhere
    add(role, spelling);
  }
  if (has_changed && !is_written) {
    _states[{role, path}] = changed_while_building;
  }
}

void Manifest::add_variables_named_in(std::string_view text, const Variables& variables) {
  for (const auto& name : surroundings_named_in(text)) {
    _states[{Role::variable, name}] = hash_of_value(variables, name);
  }
}

Manifest Manifest::of_build(const fs::path& tree, const std::vector<fs::path>& work_folders,
                            const FileUses& uses, const Variables& variables,
                            std::string_view scripts) {
  constexpr std::size_t longest_script = std::size_t{16} << 20U;
  Manifest manifest;
  manifest.add(Role::in_tree, tree);
  for (const auto& path : entries_below(tree)) {
    manifest.add(Role::in_tree, path);
  }
  manifest.add_variables_named_in(scripts, variables);
  for (const auto& [path, use] : uses) {
    const bool is_outside = std::ranges::none_of(work_folders, std::bind_front(is_within, path));
    if (is_outside) {
      manifest.add_outside(path, use);
    }
    const bool is_own_tool =
        is_within(path, tree) && use.has(Access::read) && kind_of_file(path) == FileKind::program;
    if (is_own_tool || ((is_outside || is_within(path, tree)) && use.has(Access::read) &&
                        may_name_variables(path))) {
      manifest.add_variables_named_in(try_read_file(path, longest_script).value_or(""), variables);
    }
  }
  return manifest;
}

// The file starts with the hash of the rest. That has three fields per entry, each ended by a NUL.
void Manifest::write(const fs::path& file) const {
  std::string text;
  for (const auto& [what, state] : _states) {
    text += join({std::to_string(static_cast<int>(what.first)), what.second, state, ""}, {"\0", 1});
  }
  write_file(file, sha256(text) + text);
}

std::optional<Manifest> Manifest::read(const fs::path& file) {
  constexpr std::size_t hash_length = 64;
  const std::string text = try_read_file(file).value_or("");
  const auto entries = std::string_view(text).substr(std::min(hash_length, text.size()));
  if (!text.starts_with(sha256(entries))) {
    return std::nullopt;
  }
  Manifest manifest;
  const Strings fields = split(entries, '\0');
  for (std::size_t i = 0; i + 2 < fields.size(); i += 3) {
    manifest._states[{static_cast<Role>(std::stoi(fields[i])), fields[i + 1]}] = fields[i + 2];
  }
  return manifest;
}

std::optional<std::string> Manifest::changed_in_tree() const {
  for (const auto& [what, state] : _states) {
    if (what.first == Role::in_tree && state_of(what.first, what.second) != state) {
      return what.second;
    }
  }
  return std::nullopt;
}

std::optional<std::string> Manifest::changed_input(const Variables& variables) const {
  for (const auto& [what, state] : _states) {
    const auto& [role, name] = what;
    if (role == Role::variable) {
      if (hash_of_value(variables, name) != state) {
        return "$" + name;
      }
    } else if (role == Role::written) {
      // A log may have grown. A run that reads such a file is checked against its hash.
      if (std::error_code absent;
          !fs::exists(name, absent) ||
          (kind_of_file(name) != FileKind::other && state_of(role, name) != state)) {
        return name;
      }
    } else if (role != Role::in_tree && role != Role::linked && state_of(role, name) != state) {
      return name;
    }
  }
  return std::nullopt;
}

void Manifest::clean(const fs::path& tree) const {
  for (const auto& path : entries_below(tree)) {
    if (!_states.contains({Role::in_tree, path})) {
      remove_tree(path);
    }
  }
}

OutsideFiles Manifest::outside_files() const {
  OutsideFiles files;
  for (const auto& [what, state] : _states) {
    if (what.first == Role::written) {
      files.written[what.second] = state;
    } else if (what.first == Role::linked) {
      files.linked.emplace_back(what.second);
    }
  }
  return files;
}

} // namespace flagcost::build
