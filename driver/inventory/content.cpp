#include "inventory/content.hpp"

#include "binary/binary.hpp"

#include <fnmatch.h>

namespace flagcost::inventory {
namespace {

using namespace std::string_view_literals;

struct Magic {
  std::string_view bytes;
  Content content = Content::foreign;
  std::string_view description;
  std::size_t offset = 0;
};

// The first that matches decides.
constexpr std::array<Magic, 28> magics{{
    {"ustar", Content::archive, "", 257},
    {"PK\3\4", Content::archive},
    {"070701", Content::archive},
    {"070702", Content::archive},
    {"070707", Content::archive},
    {"7z\xbc\xaf", Content::archive},
    {"\xed\xab\xee\xdb", Content::rpm},
    {"\x1f\x8b\x08", Content::stream},
    {"\3757zXZ", Content::stream},
    {"\x28\xb5\x2f\xfd", Content::stream},
    {"1AY&SY", Content::stream, "", 4}, // bzip2
    {"\x04\x22\x4d\x18", Content::stream},
    {"\x02\x21\x4c\x18", Content::stream},
    {"LZIP\1", Content::stream},
    {"\x1f\x9d\x90", Content::stream},
    {"\x50\x2a\x4d\x18", Content::stream}, // zstd, if it starts with a frame to skip
    {"ARMd", Content::foreign, "a boot image for AArch64, which has no sections; use vmlinux",
     0x38},
    {"\xcf\xfa\xed\xfe", Content::foreign, "a macOS program"},
    {"\xce\xfa\xed\xfe", Content::foreign, "a macOS program"},
    // Java's classes start with the same four bytes, and go on with a higher number.
    {"\xca\xfe\xba\xbe\0\0\0\2"sv, Content::foreign, "a macOS program"},
    {"\xca\xfe\xba\xbe\0\0\0\3"sv, Content::foreign, "a macOS program"},
    {"\0asm\1"sv, Content::foreign, "WebAssembly"},
    {"hsqs", Content::foreign, "a SquashFS file system; unpack it with unsquashfs"},
    {"AI\2", Content::foreign, "an AppImage; unpack it with --appimage-extract", 8},
    {"QFI\xfb", Content::foreign, "a disk image; mount it"},
    {"Rar!\x1a\x07", Content::foreign, "a RAR archive; unpack it yourself"},
    {"\x89LZO", Content::foreign, "compressed by lzop; unpack it yourself"},
    {"MSCF\0\0\0\0"sv, Content::foreign, "a Windows cabinet; unpack it yourself"},
}};

} // namespace

Recognised recognise(std::string_view name, std::string_view start) {
  if (start.starts_with("!<arch>\ndebian-binary")) {
    return {Content::deb};
  }
  const auto* magic = std::ranges::find_if(magics, [&](const Magic& one) {
    return start.size() > one.offset && start.substr(one.offset).starts_with(one.bytes);
  });
  const bool is_known = magic != magics.end();
  if (binary::has_binary_magic(name, start) && (!is_known || magic->content != Content::foreign)) {
    return {Content::code};
  }
  if (is_known) {
    return {magic->content, magic->description};
  }
  if (start.starts_with("MZ") && contains(start, "PE\0\0"sv)) {
    return {Content::foreign, "a program for Windows or UEFI"};
  }
  // These need not start with any magic.
  if (name.ends_with(".lzma") || name.ends_with(".tlz")) {
    return {Content::stream};
  }
  return {name.ends_with(".tar") || name.ends_with(".iso") ? Content::archive : Content::other};
}

bool is_metadata(std::string_view place) {
  const std::string path = "/" + std::string(place);
  return std::ranges::any_of(
      std::array{"*/manifest.json", "*/index.json", "*/oci-layout", "*/blobs/sha*", "/etc/ld*"},
      [&](const char* pattern) { return fnmatch(pattern, path.c_str(), 0) == 0; });
}

} // namespace flagcost::inventory
