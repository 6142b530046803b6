#pragma once

#include "build/builder/relink.hpp"

namespace flagcost::build {

// The programs that the runs of one build load. Each can give way to one of its layouts, under its
// own path, so that scripts and the dynamic loader find that. The originals come back at the end.
class Layouts {
public:
  // The first folder holds the build's tree. Working copies go below the second.
  Layouts(fs::path build_folder, fs::path temporary_folder);
  Layouts(const Layouts&) = delete;
  Layouts& operator=(const Layouts&) = delete;
  ~Layouts();

  // `linked_in` is the folder of the build that made the program, which is another one for a
  // rebuilt library. Returns why its code cannot be moved.
  std::optional<std::string> add(const fs::path& program, const fs::path& linked_in);
  // Forgets all programs.
  void clear();
  bool can_move() const { return !_programs.empty(); }

  // Links the layouts from 1 to `count` that are missing. Returns why that failed.
  std::optional<std::string> make(unsigned count);
  void put_in_place(unsigned layout);

private:
  fs::path _folder;
  fs::path _temporary_folder;
  std::map<fs::path, Relinker> _programs;
  unsigned _in_place = 0;
};

// Undoes `put_in_place` for the build in this folder.
void put_back_originals(const fs::path& build_folder);

} // namespace flagcost::build
