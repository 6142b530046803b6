#include "audit/binary/elf/image.hpp"

#include <archive.h>

// Distributions compress the kernel and its modules.
namespace flagcost::binary {
namespace {

constexpr std::size_t boot_magic_at = 0x202;
constexpr std::size_t largest_content = std::size_t{1} << 30U;

bool is_boot_image(std::string_view content) {
  return content.size() >= magic_size && !content.starts_with(elf::ElfMagic) &&
         content.substr(boot_magic_at).starts_with("HdrS");
}

// The header of x86's boot protocol gives the number of its sectors, and the place and size of the
// compressed kernel after them. The last four bytes of that are the kernel's full size.
std::string_view payload_of(std::string_view image) {
  using llvm::support::endian::read32le;
  const std::size_t start =
      (static_cast<unsigned char>(image[0x1f1]) + std::size_t{1}) * 512 + read32le(&image[0x248]);
  const std::size_t size = read32le(&image[0x24c]);
  if (size < 4 || start + size > image.size()) {
    fail("is truncated: its compressed kernel ends after the file");
  }
  return image.substr(start, image.substr(start).starts_with("\x1f\x8b") ? size : size - 4);
}

// Only signatures may follow a module. Each ends with its size and a line of text.
bool has_data_after_module(std::string_view content) {
  constexpr std::string_view signature_end = "~Module signature appended~\n";
  constexpr std::size_t trailer_size = 12 + signature_end.size();
  const auto file = checked(llvm::object::ELF64LEFile::create(content));
  const auto sections = checked(file.sections());
  std::uint64_t end = file.getHeader().e_shoff + sections.size() * sizeof(elf::Elf64_Shdr);
  for (const auto& section : sections) {
    if (section.sh_type != elf::SHT_NOBITS) {
      end = std::max<std::uint64_t>(end, section.sh_offset + section.sh_size);
    }
  }
  std::string_view rest = content.substr(std::min(end, content.size()));
  const bool holds_program = contains(rest, elf::ElfMagic);
  while (rest.size() >= trailer_size && rest.ends_with(signature_end)) {
    const std::size_t size =
        llvm::support::endian::read32be(&rest[rest.size() - signature_end.size() - 4]);
    if (trailer_size + size > rest.size()) {
      break;
    }
    rest.remove_suffix(trailer_size + size);
  }
  return holds_program || rest.find_first_not_of('\0') != std::string_view::npos;
}

} // namespace

bool is_compressed_kernel_code(const fs::path& name, std::string_view start) {
  return is_boot_image(start) ||
         (name.stem().extension() == ".ko" &&
          contains(Strings{".gz", ".xz", ".zst"}, name.extension().string()));
}

std::string decompressed_kernel_code(std::string_view content) {
  const std::string_view packed = is_boot_image(content) ? payload_of(content) : content;
  const std::unique_ptr<archive, int (*)(archive*)> reader(archive_read_new(), archive_read_free);
  for (const auto support : {archive_read_support_filter_bzip2, archive_read_support_filter_gzip,
                             archive_read_support_filter_lz4, archive_read_support_filter_lzma,
                             archive_read_support_filter_xz, archive_read_support_filter_zstd,
                             archive_read_support_format_raw}) {
    support(reader.get());
  }
  archive_entry* entry = nullptr;
  la_ssize_t count =
      archive_read_open_memory(reader.get(), packed.data(), packed.size()) == ARCHIVE_OK &&
              archive_read_next_header(reader.get(), &entry) == ARCHIVE_OK
          ? 1
          : -1;
  std::string result;
  for (std::array<char, 1 << 16> block; count > 0;) {
    count = archive_read_data(reader.get(), block.data(), block.size());
    result.append(block.data(), static_cast<std::size_t>(std::max<la_ssize_t>(count, 0)));
    if (result.size() > largest_content) {
      fail("holds over 1 GiB, which is the limit; unpack it yourself");
    }
  }
  if (count < 0) {
    const char* reason = archive_error_string(reader.get());
    fail("is truncated or corrupt: {}", reason ? reason : "it cannot be unpacked");
  }
  const auto used = static_cast<std::size_t>(archive_filter_bytes(reader.get(), -1));
  if (!is_boot_image(content) &&
      (packed.find_first_not_of('\0', used) != std::string_view::npos ||
       (result.starts_with("\177ELF\2\1") && has_data_after_module(result)))) {
    fail("has other data after its compressed module; remove that");
  }
  return result;
}

} // namespace flagcost::binary
