#pragma once

#include "audit/inventory/inventory.hpp"

namespace flagcost::inventory {

// The files of a process that lack the mark for a protection, such as the shadow stack.
struct UnmarkedFiles {
  std::string_view feature;
  bool is_per_process = true; // any of them switches it off for the whole process
  Strings paths;              // the program itself is the first, if it is one of them
};

// What the loader would bring in with a program or library, before any dlopen.
struct Closure {
  std::string path;
  Strings libraries; // their paths, in the order of loading
  Strings missing;   // the names of those that were not found
  std::vector<UnmarkedFiles> unmarked;
};

// Finds the libraries of every member as its loader would, but runs nothing. Where that depends on
// the processor, it takes every candidate. A member of a container gets them from there, and one of
// a package also from the other packages. The libraries are added to the members, and those that
// are missing or cannot be told to the unaudited files.
std::vector<Closure> add_closures(Inventory& inventory);

} // namespace flagcost::inventory
