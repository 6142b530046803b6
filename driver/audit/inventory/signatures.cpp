#include "audit/inventory/signatures.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <charconv>
#include <vector>

namespace flagcost::inventory {
namespace {

using namespace std::string_view_literals;

bool is_any_of(std::uint64_t value, std::initializer_list<std::uint64_t> values) {
  return std::ranges::find(values, value) != values.end();
}

// The oldest tars have no magic. A header is known by its checksum, in which that field counts as
// spaces. Some writers added the bytes as signed numbers.
bool is_tar_header(std::string_view head) {
  constexpr std::size_t header_size = 512;
  std::string_view field = slice(head, 148, 8);
  field = slice(field, field.find_first_not_of(' '));
  int recorded = 0;
  if (head.size() < header_size || !slice(head, 0, header_size).ends_with('\0') ||
      std::from_chars(field.begin(), field.end(), recorded, 8).ec != std::errc()) {
    return false;
  }
  int as_unsigned = 0;
  int as_signed = 0;
  for (std::size_t i = 0; i < header_size; ++i) {
    const char byte = i >= 148 && i < 156 ? ' ' : head[i];
    as_unsigned += static_cast<unsigned char>(byte);
    as_signed += static_cast<signed char>(byte);
  }
  return recorded == as_unsigned || recorded == as_signed;
}

bool is_name_of_size(std::string_view bytes, std::uint64_t size) {
  return size > 1 && size <= 4096 && slice(bytes, 0, size).find('\0') == size - 1;
}

bool is_binary_cpio_header(std::string_view head) {
  const auto number = head.starts_with('\xc7') ? little_endian : big_endian;
  const std::uint64_t file_type = number(head, 6, 2) >> 12U;
  const std::string_view name = slice(head, 26);
  return is_any_of(file_type, {0, 1, 2, 4, 6, 8, 10, 12}) && number(head, 12, 2) > 0 &&
         is_name_of_size(name, number(head, 20, 2)) &&
         std::ranges::none_of(name.substr(0, name.find('\0')),
                              [](unsigned char letter) { return letter < ' '; });
}

bool is_text_cpio_header(std::string_view head) {
  const bool is_octal = head.starts_with("070707");
  const std::size_t size = is_octal ? 76 : 110;
  const std::string_view field = is_octal ? slice(head, 59, 6) : slice(head, 94, 8);
  std::uint64_t name_size = 0;
  std::from_chars(field.begin(), field.end(), name_size, is_octal ? 8 : 16);
  return slice(head, 0, size).find_first_not_of("0123456789abcdefABCDEF") == std::string::npos &&
         is_name_of_size(slice(head, size), name_size);
}

bool is_zip_header(std::string_view head) {
  const std::uint64_t name_size = little_endian(head, 26, 2);
  return little_endian(head, 4, 1) < 100 &&
         is_any_of(little_endian(head, 8, 2), {0, 1, 6, 8, 9, 12, 14, 93, 95, 98, 99}) &&
         name_size > 0 && name_size <= 4096 && head.size() > 30 &&
         slice(head, 30, name_size).find('\0') == std::string::npos;
}

// The flags, the level and the system have few values.
bool is_gzip_header(std::string_view head) {
  const std::uint64_t system = little_endian(head, 9, 1);
  return little_endian(head, 3, 1) < 32 && is_any_of(little_endian(head, 8, 1), {0, 2, 4}) &&
         (system < 20 || system == 255) && head.size() > 10;
}

// lzma has no magic. Its header has the size of the dictionary, which is 2 or 3 times a power of
// two, and that of the content or else all ones. The data starts with a zero.
bool is_lzma_header(std::string_view head) {
  const std::uint64_t dictionary = little_endian(head, 1, 4);
  const std::uint64_t size = little_endian(head, 5, 8);
  return dictionary >= 4096 && is_any_of(dictionary >> std::countr_zero(dictionary), {1, 3}) &&
         (size == UINT64_MAX ||
          (size > 0 && size >> 36U == 0 && little_endian(head, 14, 4) > 0xffff)) &&
         head.size() > 18 && head[13] == '\0';
}

// Ordinary tables of numbers can look like a header with a size, but hardly like this.
bool is_lzma_header_without_size(std::string_view head) {
  return is_lzma_header(head) && little_endian(head, 5, 8) == UINT64_MAX &&
         little_endian(head, 14, 4) != 0;
}

bool is_elf_header(std::string_view head) {
  return is_any_of(little_endian(head, 4, 1), {1, 2}) &&
         is_any_of(little_endian(head, 20, 4), {1, 1U << 24U}) && little_endian(head, 6, 1) == 1;
}

// The size of a block, and the revision.
bool is_ext_superblock(std::string_view head) {
  return little_endian(head, 1024, 4) > 0 && little_endian(head, 1048, 4) <= 6 &&
         little_endian(head, 1100, 4) <= 1;
}

// Each of the four partitions is bootable or not, and the first has a type and a size.
bool has_partition_table(std::string_view head) {
  return std::ranges::all_of(
             std::array{446U, 462U, 478U, 494U},
             [&](unsigned entry) { return is_any_of(little_endian(head, entry, 1), {0, 0x80}); }) &&
         little_endian(head, 450, 1) != 0 && little_endian(head, 458, 4) != 0;
}

bool is_no_text(std::string_view head) {
  return std::ranges::any_of(slice(head, 0, 256), [](unsigned char byte) { return byte < '\t'; });
}

// Whether the bits of the mask have this value in the byte at the offset.
template <std::size_t Offset, unsigned Mask, unsigned Value>
bool has_bits(std::string_view head) {
  return head.size() > Offset && (little_endian(head, Offset, 1) & Mask) == Value;
}

struct Signature {
  std::string_view magic;
  Recognised kind;
  std::size_t offset = 0;
  // Checks more of the header. Only a signature with such a check is looked for inside files.
  bool (*is_sound)(std::string_view head) = nullptr;
  // Whether other files start with the magic too, so that the check is needed even there.
  bool is_weak = false;

  bool has_magic(std::string_view head) const { return slice(head, offset).starts_with(magic); }
};

constexpr Recognised container_of(Format format) {
  return {Content::container, format};
}

constexpr Recognised foreign(std::string_view description) {
  return {Content::foreign, Format::unknown, description};
}

constexpr bool weak = true;
constexpr Recognised disk_image = foreign("a disk image; mount it, and audit the folder");
constexpr Recognised squashfs = foreign("a SquashFS file system; unpack it with unsquashfs");
constexpr Recognised apk3 = foreign("a package of apk 3; unpack it with apk extract");
constexpr Recognised app_image = foreign("an AppImage; unpack it with --appimage-extract");
constexpr Recognised mac_program = foreign("a macOS program");
constexpr Recognised unread_archive =
    foreign("an archive of a kind that flagcost does not read; unpack it yourself");

// The first that matches decides. A tar starts with any name, so it comes first.
constexpr auto signatures = std::to_array<Signature>({
    {"ustar", container_of(Format::tar), 257, is_tar_header},
    {"\0 "sv, container_of(Format::tar), 154, is_tar_header, weak}, // how most checksums end
    {"", container_of(Format::tar), 0, is_tar_header, weak},
    {"!<arch>\ndebian-binary", {Content::package, Format::deb}, 0, has_bits<66, 0xff, '`'>},
    {"\xed\xab\xee\xdb", {Content::package, Format::rpm}, 0, has_bits<96, 0xff, 0x8e>},
    {"AI\1", app_image, 8},
    {"AI\2", app_image, 8},
    {"\177ELF", {Content::code}, 0, is_elf_header},
    {"!<arch>\n", {Content::code}, 0, has_bits<66, 0xff, '`'>},
    {"HdrS", {Content::code}, 0x202}, // a kernel, which starts like a disk
    {"PK\3\4", container_of(Format::zip), 0, is_zip_header},
    {"PK\5\6", container_of(Format::zip)}, // without members
    {"070701", container_of(Format::cpio), 0, is_text_cpio_header},
    {"070702", container_of(Format::cpio), 0, is_text_cpio_header},
    {"070707", container_of(Format::cpio), 0, is_text_cpio_header},
    {"07070X", container_of(Format::rpm_payload)},
    {"\xc7\x71", container_of(Format::cpio), 0, is_binary_cpio_header, weak},
    {"\x71\xc7", container_of(Format::cpio), 0, is_binary_cpio_header, weak},
    {"7z\xbc\xaf\x27\x1c", container_of(Format::seven_zip), 0, has_bits<6, 0xff, 0>},
    {"\x1f\x8b\x08", container_of(Format::gzip), 0, is_gzip_header},
    {"\3757zXZ\0"sv, container_of(Format::xz), 0, has_bits<6, 0xff, 0>},
    {"\x28\xb5\x2f\xfd", container_of(Format::zstd), 0, has_bits<4, 0x1b, 0>},
    {"\x2a\x4d\x18", container_of(Format::zstd), 1, has_bits<0, 0xf0, 0x50>, weak}, // to be skipped
    {"1AY&SY", container_of(Format::bzip2), 4,
     [](std::string_view head) { return head.starts_with("BZh") && is_no_text(head); }},
    {"\x17\x72\x45\x38\x50\x90", container_of(Format::bzip2), 4}, // of an empty file
    {"\x04\x22\x4d\x18", container_of(Format::lz4), 0, has_bits<4, 0xc2, 0x40>},
    {"\x02\x21\x4c\x18", container_of(Format::old_lz4)},
    {"LZIP\1", container_of(Format::lzip), 0, has_bits<6, 0xff, 0>},
    {"\x1f\x9d", container_of(Format::compress), 0, has_bits<2, 0xe0, 0x80>, weak},
    {"\x5d\0"sv, container_of(Format::lzma), 0, is_lzma_header, weak},
    {"\x5d\0"sv, container_of(Format::lzma), 0, is_lzma_header_without_size, weak},
    {"\1CD001", container_of(Format::iso), 0x8000},
    {"ARMd", foreign("a boot image for AArch64, which has no sections; use vmlinux"), 0x38},
    {"\xcf\xfa\xed\xfe", mac_program},
    {"\xce\xfa\xed\xfe", mac_program},
    // Java's classes start with the same four bytes, and go on with a higher number.
    {"\xca\xfe\xba\xbe\0\0\0"sv, mac_program, 0, has_bits<7, 0xf0, 0>, weak},
    {"\0asm\1"sv, foreign("WebAssembly")},
    {"ADB.pckg", apk3},
    {"ADBd", apk3, 0, is_no_text, weak},
    {"ADBc", apk3, 0, is_no_text, weak},
    {"hsqs", squashfs, 0, has_bits<28, 0xff, 4>},
    {"sqsh", squashfs, 0, is_no_text, weak},
    {"Rar!\x1a\x07", foreign("a RAR archive; unpack it yourself"), 0, has_bits<6, 0xfe, 0>},
    {"\x89LZO", foreign("compressed by lzop; unpack it yourself")},
    {"MSCF\0\0\0\0"sv, foreign("a Windows cabinet; unpack it yourself")},
    {"xar!\0"sv, unread_archive},
    {"MSWIM\0"sv, unread_archive},
    {"LRZI\0"sv, unread_archive},
    {"7kSt\xa0\x31", unread_archive},                                // zpaq
    {"\xff\6\0\0sNaPpY"sv, unread_archive},                          // Snappy
    {"nix-archive-1\0"sv, unread_archive, 8},                        // Nix
    {"{\"files\":", unread_archive, 16, has_bits<0, 0xff, 4>, weak}, // Electron's asar
    {"-lh", unread_archive, 2,
     [](std::string_view head) { return slice(head, 6).starts_with('-') && is_no_text(head); },
     weak},
    {"\x27\x05\x19\x56", foreign("a boot image for U-Boot; unpack it with dumpimage")},
    {"ANDROID!", foreign("a boot image for Android; unpack it yourself"), 0, is_no_text, weak},
    {"QFI\xfb", disk_image},
    {"KDMV\1", disk_image},
    {"KDMV\3", disk_image},
    {"conectix\0"sv, disk_image},
    {"vhdxfile", disk_image},
    {"\x7f\x10\xda\xbe", disk_image, 0x40}, // VirtualBox
    {"\x3a\xff\x26\xed", disk_image},       // Android's sparse images
    {"EFI PART\0"sv, disk_image, 512},
    {"\x55\xaa", disk_image, 510, has_partition_table, weak},
    {"FAT1", disk_image, 54, has_bits<510, 0xff, 0x55>, weak},
    {"FAT32", disk_image, 82, has_bits<510, 0xff, 0x55>, weak},
    {"\x53\xef", disk_image, 1080, is_ext_superblock, weak},
    {"\xe2\xe1\xf5\xe0", disk_image, 1024}, // EROFS
    {"\x45\x3d\xcd\x28", disk_image},       // cramfs
    {"XFSB\0"sv, disk_image},
    {"UBI#\1", disk_image},
    {"_BHRfS_M", disk_image, 0x10040},
    {"\0BEA01"sv, disk_image, 0x8000}, // UDF
});

// Weak signatures would be found in ordinary data, unless their check is as strict as these are.
bool is_sought(const Signature& signature) {
  const bool has_strict_check = signature.is_sound == is_tar_header ||
                                signature.is_sound == is_binary_cpio_header ||
                                signature.is_sound == is_lzma_header_without_size;
  return signature.is_sound && !signature.magic.empty() && (!signature.is_weak || has_strict_check);
}

// The signatures that are looked for, and a filter by their first two bytes.
struct SoughtSignatures {
  std::vector<Signature> list;
  std::array<bool, 1U << 16U> may_start{};
  std::size_t largest_offset = 0;

  SoughtSignatures() {
    std::ranges::copy_if(signatures, std::back_inserter(list), is_sought);
    for (const Signature& signature : list) {
      may_start.at(big_endian(signature.magic, 0, 2)) = true;
      largest_offset = std::max(largest_offset, signature.offset);
    }
  }

  // Gives `limit` if none starts before that.
  std::size_t first_in(std::string_view window, std::size_t limit) const {
    std::size_t first = limit;
    const auto* bytes = reinterpret_cast<const unsigned char*>(window.data());
    const bool* filter = may_start.data();
    const std::size_t size = window.size();
    for (std::size_t at = 0; at + 1 < size && at < first + largest_offset; ++at) {
      if (!filter[bytes[at] * 256U + bytes[at + 1]]) {
        continue;
      }
      for (const Signature& signature : list) {
        if (signature.magic.front() == window[at] && at >= signature.offset) {
          const std::size_t start = at - signature.offset;
          const std::string_view head = window.substr(start);
          if (start < first && signature.has_magic(head) && signature.is_sound(head)) {
            first = start;
          }
        }
      }
    }
    return first;
  }
};

const SoughtSignatures& sought_signatures() {
  static const SoughtSignatures sought;
  return sought;
}

} // namespace

std::optional<Recognised> match_signature(std::string_view head) {
  for (const Signature& signature : signatures) {
    if (signature.has_magic(head) && (!signature.is_weak || signature.is_sound(head))) {
      return signature.kind;
    }
  }
  return std::nullopt;
}

std::optional<std::uint64_t> find_signature(Bytes& bytes, std::uint64_t offset) {
  constexpr std::size_t largest_header = 8192;
  for (;; offset += Bytes::block_size) {
    bytes.forget_before(offset);
    const std::string_view window = bytes.at(offset, Bytes::block_size + largest_header);
    if (const std::size_t first = sought_signatures().first_in(window, Bytes::block_size);
        first < Bytes::block_size) {
      return offset + first;
    }
    if (window.size() <= Bytes::block_size) {
      return std::nullopt;
    }
  }
}

bool has_signature_before(std::string_view head, std::size_t limit) {
  return sought_signatures().first_in(head, limit) < limit;
}

} // namespace flagcost::inventory
