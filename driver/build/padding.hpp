#pragma once

#include "support/mapped_file.hpp"

#include <deque>

namespace flagcost::build {

// Working copies of the inputs of a link, in which the code can be moved without a change to it. A
// section is made longer, so that it takes in the bytes that follow it in its file. Those never
// run, and archives keep their indexes.
//
// Layouts count from 1. Each puts random whole cache lines before all code and after each object,
// and moves all code on by 0, 16, 32 or 48 bytes in turn. So four layouts in a row give every
// function each place in a cache line once. The gaps depend only on the layout and on the order and
// size of the objects, so like builds get like gaps.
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
    char* size_field = nullptr; // in its header
    std::uint64_t size = 0;
    std::uint64_t room = 0;        // the bytes that follow it in its object
    std::uint64_t largest_gap = 0; // is 0 unless it is its object's longest section
    std::uint64_t alignment = 0;
  };

  void add_object(std::string_view object, const MappedFile& file);

  fs::path _folder;
  fs::path _lead;
  std::deque<MappedFile> _files;
  std::vector<Section> _sections;
};

} // namespace flagcost::build
