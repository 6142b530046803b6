#include "binary/elf/image.hpp"
#include "support/terminal.hpp"

#include <llvm/Object/Archive.h>

namespace flagcost::binary {
namespace {

void read_content(Binary& binary) {
  if (binary.content.empty()) {
    fail("is empty");
  }
  if (binary.content.starts_with(llvm::object::ThinArchiveMagic)) {
    fail("is a thin archive, which holds no code; audit its objects");
  }
  if (binary.content.starts_with(llvm::object::ArchiveMagic)) {
    binary.kind = BinaryKind::archive;
    link_objects(objects_in_archive(binary.content), binary);
    return;
  }
  const ElfImage image(binary.content);
  const unsigned type = image.file().getHeader().e_type;
  if (type == elf::ET_REL) {
    binary.kind = BinaryKind::object;
    link_objects({image}, binary);
  } else if (type == elf::ET_EXEC || type == elf::ET_DYN) {
    read_linked_file(image, binary);
  } else {
    fail("is an ELF file, but not an executable, shared library or object");
  }
}

// Among the names of one address, `printf` comes before `_IO_printf` and `__printf`.
bool comes_before(const Symbol& a, const Symbol& b) {
  if (a.address != b.address) {
    return a.address < b.address;
  }
  return std::tuple(a.name.find_first_not_of('_'), a.name.size(), a.name) <
         std::tuple(b.name.find_first_not_of('_'), b.name.size(), b.name);
}

} // namespace

Binary read_binary(std::string_view name, std::string_view content) {
  // An empty archive names no architecture, and any will do for it.
  Binary binary{.architecture = architectures.front(), .content = content};
  try {
    read_content(binary);
  } catch (const Error& error) {
    fail("{} {}", printable(name), printable(error.what()));
  }
  std::ranges::sort(binary.symbols, comes_before);
  return binary;
}

Binary read_binary(const fs::path& path) {
  // Opening a pipe or a device could block.
  if (std::error_code error; !fs::is_regular_file(path, error) && !error) {
    fail("{} is not a regular file", printable(path.string()));
  }
  auto file = llvm::MemoryBuffer::getFile(path.string(), false, false);
  if (!file) {
    fail("cannot read {}: {}", printable(path.string()), file.getError().message());
  }
  Binary binary = read_binary(path.string(), (*file)->getBuffer());
  binary.mapping = std::move(*file);
  return binary;
}

bool has_binary_magic(std::string_view start) {
  return start.starts_with(elf::ElfMagic) || start.starts_with(llvm::object::ArchiveMagic) ||
         start.starts_with(llvm::object::ThinArchiveMagic) || start.starts_with("BC\xc0\xde") ||
         start.starts_with("\xde\xc0\x17\x0b");
}

} // namespace flagcost::binary
