#pragma once

#include "base/support/mapped_file.hpp"

#include <deque>

namespace flagcost::build {

// Working copies of the inputs of a link, in which the code can be moved without a change to it.
// Some sections get int3 behind their code, and each layout sets how much of that belongs to them.
//
// Layouts count from 1. Each puts random gaps before all code and after each object. Within a set
// of four, every object is moved by 0, 16, 32 and 48 bytes in its cache line, in an order of its
// own. That holds as far as the linker keeps the objects in their order, and is otherwise left to
// chance. The gaps depend only on the layout and on the objects' order and size, so like builds get
// like gaps.
class Padding {
public:
  // The copies go into this folder. Throws Error.
  explicit Padding(const fs::path& folder);

  // The object that must be the first input.
  const fs::path& lead() const { return _lead; }
  // Returns the copy that is to be linked in place of this object or archive.
  fs::path add(const fs::path& input);
  void arrange(unsigned layout);

private:
  struct Section {
    std::size_t file = 0;
    std::size_t size_field = 0; // its offset in the file
    std::uint64_t size = 0;     // without a gap
    std::uint64_t largest_gap = 0;
    bool starts_cache_line = false; // so it is not moved within one
  };

  // Both return the content for the next file, in which the object is to start at `offset`.
  std::string with_room(std::string_view object, std::size_t offset);
  std::string archive_with_room(std::string_view archive);

  fs::path _folder;
  fs::path _lead;
  std::deque<MappedFile> _files;
  std::vector<Section> _sections;
};

} // namespace flagcost::build
