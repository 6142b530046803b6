#include "build/builder/layouts.hpp"

#include <unistd.h>

namespace flagcost::build {
namespace {

// While a layout is in a program's place, the program waits here, under its path within the build's
// folder.
fs::path originals_in(const fs::path& build_folder) {
  return build_folder / "originals";
}

// A layout of a library may lie on another disk.
void link_or_copy(const fs::path& file, const fs::path& name) {
  std::error_code other_disk;
  fs::create_hard_link(file, name, other_disk);
  if (other_disk) {
    fs::copy_file(file, name);
  }
}

// Returns the Error that the work throws. A full disk is no fault of the program's, and is thrown
// on.
std::optional<std::string> reason_against(const std::function<void()>& work) {
  try {
    work();
    return std::nullopt;
  } catch (const DiskFull&) {
    throw;
  } catch (const Error& error) {
    return error.what();
  }
}

} // namespace

void put_back_originals(const fs::path& build_folder) {
  const fs::path originals = originals_in(build_folder);
  for (const fs::path& file :
       fs::exists(originals) ? files_below(originals) : std::vector<fs::path>()) {
    fs::rename(file, build_folder / file.lexically_relative(originals));
  }
  remove_tree(originals);
}

Layouts::Layouts(fs::path build_folder, fs::path temporary_folder)
    : _folder(std::move(build_folder)), _temporary_folder(std::move(temporary_folder)) {
  put_back_originals(_folder);
}

Layouts::~Layouts() {
  try {
    clear();
  } catch (const fs::filesystem_error&) { // NOLINT(bugprone-empty-catch)
    // The next study that uses the build puts its programs back.
  }
}

std::optional<std::string> Layouts::add(const fs::path& program, const fs::path& linked_in) {
  if (!is_within(program, _folder) || access(program.parent_path().c_str(), W_OK) != 0) {
    return "it does not lie in a writable folder below $BUILD";
  }
  return reason_against([&] {
    Relinker relinker(program, linked_in, _temporary_folder);
    relinker.make_layouts(1);
    _programs.try_emplace(program, std::move(relinker));
  });
}

void Layouts::clear() {
  put_in_place(0);
  _programs.clear();
}

std::optional<std::string> Layouts::make(unsigned count) {
  return reason_against([&] {
    for (auto& [program, relinker] : _programs) {
      relinker.make_layouts(count);
    }
  });
}

void Layouts::put_in_place(unsigned layout) {
  if (std::exchange(_in_place, layout) == layout) {
    return;
  }
  if (layout == 0) {
    put_back_originals(_folder);
    return;
  }
  for (const auto& [program, relinker] : _programs) {
    const fs::path original = originals_in(_folder) / program.lexically_relative(_folder);
    if (fs::exists(original)) {
      fs::remove(program);
    } else {
      fs::create_directories(original.parent_path());
      fs::rename(program, original);
    }
    link_or_copy(relinker.file_of(layout), program);
  }
}

} // namespace flagcost::build
