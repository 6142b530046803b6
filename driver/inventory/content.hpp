#pragma once

#include <cstdint>
#include <string_view>

namespace flagcost::inventory {

// What a file is, as far as its name and its first bytes tell.
enum class Content : std::uint8_t {
  other,
  code,    // what the audit reads
  foreign, // code that the audit does not read, or a container of that kind
  archive, // also an image or one of its layers
  stream,  // compressed data, which may be an archive
  deb,
  rpm,
};

struct Recognised {
  Content content = Content::other;
  std::string_view description; // of a foreign file, such as "a Windows program"
};

// `start` is the first binary::magic_size bytes, or all of a shorter file.
Recognised recognise(std::string_view name, std::string_view start);

// Whether a file at this place in a tree tells how an image is made up, or where libraries lie.
bool is_metadata(std::string_view place);

} // namespace flagcost::inventory
