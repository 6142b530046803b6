#include "audit/inventory/content.hpp"

#include "audit/binary/binary.hpp"
#include "audit/inventory/extents.hpp"
#include "audit/inventory/signatures.hpp"
#include "base/support/text.hpp"

#include <fnmatch.h>

namespace flagcost::inventory {
namespace {

bool ends_with_any(std::string_view name, std::initializer_list<std::string_view> endings) {
  return std::ranges::any_of(endings, [&](std::string_view end) { return name.ends_with(end); });
}

// Only the first line counts, since a script may go on with any data.
bool starts_as_text(std::string_view head) {
  const std::string_view start = head.substr(0, binary::magic_size);
  const auto* first_control = std::ranges::find_if(start, [](unsigned char byte) {
    return byte < ' ' && byte != '\t' && byte != '\n' && byte != '\r';
  });
  const std::string_view text(start.begin(), first_control);
  const std::size_t line_end = text.rfind('\n');
  // Several binary formats have a line break in their magic, such as PNG.
  constexpr std::size_t shortest_line = 6;
  return text.size() == start.size() || text.starts_with("#!") ||
         (line_end != std::string_view::npos && line_end >= shortest_line);
}

// Such a file may have lost its signature, or have one that is not known here. The exceptions are
// the hidden files that stand beside others, and text that is named like README.rpm or
// Makefile.iso.
bool is_named_like_container(std::string_view path, std::string_view head) {
  const std::string name = binary::file_name_of(path);
  constexpr std::size_t longest_magic = 10;
  if (name.starts_with("._") || name.starts_with(".wh.")) {
    return false;
  }
  return (names_compressed_tar(name) ||
          ends_with_any(name, {".tar", ".iso", ".lzma", ".tlz", ".zip", ".jar", ".war", ".jmod",
                               ".whl", ".7z", ".cpio", ".deb", ".rpm", ".apk", ".msi", ".dmg"})) &&
         (head.size() < longest_magic || !starts_as_text(head) || name[0] < 'A' || name[0] > 'Z');
}

} // namespace

Recognised recognise(std::string_view name, std::string_view head) {
  using namespace std::string_view_literals;
  const auto known = match_signature(head);
  // A compressed module is code, although it has the signature of its compression.
  if (binary::has_binary_magic(name, head) && (!known || is_compression(known->format))) {
    return {Content::code};
  }
  if (known) {
    return *known;
  }
  if (head.starts_with("MZ") && contains(head.substr(0, 4096), "PE\0\0"sv)) {
    return {Content::foreign, Format::unknown, "a program for Windows or UEFI"};
  }
  if (!is_named_like_container(name, head)) {
    return {};
  }
  // With unusual settings, lzma has no signature.
  return {Content::container,
          ends_with_any(name, {".lzma", ".tlz"}) ? Format::lzma : Format::unknown};
}

// Searching every file would mean reading all of a folder. So only text and what follows an ELF
// file are searched, and other data only if it has a signature near its start, or a zip at its end.
Recognised examine(std::string_view name, Bytes& file) {
  constexpr std::size_t longest_prefix = 4096;
  const std::string_view head = file.at(0, head_size);
  Recognised kind = recognise(name, head);
  if (kind.content == Content::code) {
    const auto outline = outline_of_elf(file);
    kind.appended_at = outline ? find_signature(file, outline->end) : std::nullopt;
    kind.is_stripped_code = outline && outline->is_stripped_code;
  } else if (kind.content != Content::foreign && kind.format == Format::unknown &&
             (starts_as_text(head) || has_signature_before(head, longest_prefix + 1) ||
              ends_with_zip(file))) {
    kind.appended_at = find_signature(file, 1);
    kind.content = kind.appended_at ? Content::carrier : kind.content;
  }
  return kind;
}

bool names_compressed_tar(std::string_view name) {
  return ends_with_any(name, {".tar.gz", ".tar.bz2", ".tar.xz", ".tar.zst", ".tar.lz4", ".tar.lz",
                              ".tar.lzma", ".tar.Z", ".tar.br", ".tgz", ".tbz2", ".txz", ".tzst"});
}

bool is_metadata(std::string_view place) {
  const std::string path = "/" + std::string(place);
  return std::ranges::any_of(
      std::array{"*/manifest.json", "*/index.json", "*/oci-layout", "*/blobs/sha*", "/etc/ld*",
                 "*/ld.so.cache", "*/ld.so.preload", "/var/lib/dpkg/info/*.list",
                 "/var/lib/dpkg/status.d/*.md5sums", "*/lib/apk/db/installed"},
      [&](const char* pattern) { return fnmatch(pattern, path.c_str(), 0) == 0; });
}

} // namespace flagcost::inventory
