#include "audit/binary/elf/image.hpp"
#include "base/support/terminal.hpp"

#include <llvm/Object/Archive.h>

namespace flagcost::binary {
namespace {

void add_headers(std::string_view content, const std::string& member, Binary& binary) {
  if (is_foreign_image(content)) {
    binary.architecture = nullptr;
    binary.images.push_back({member});
  } else {
    const ElfImage image(content, member);
    image.add_to(binary);
    binary.build_id = member.empty() ? image.build_id() : "";
  }
  read_headers(content, binary);
}

void read_archive(Binary& binary, Depth depth) {
  binary.kind = BinaryKind::archive;
  std::vector<ElfImage> objects;
  for_each_member(binary.content, [&](std::string_view content, const std::string& name) {
    const bool is_first = objects.empty() && binary.images.empty();
    if (is_first && depth == Depth::code_if_known && is_foreign_image(content)) {
      depth = Depth::headers;
    }
    if (depth == Depth::headers) {
      add_headers(content, name, binary);
    } else if (objects.emplace_back(content, name).file().getHeader().e_type != elf::ET_REL) {
      fail("is not an object");
    } else if (objects.back().lacks_its_code()) {
      fail("holds debug information without the code");
    }
  });
  link_objects(objects, binary);
}

void read_content(Binary& binary, Depth depth) {
  if (binary.content.empty()) {
    fail("is empty");
  }
  if (binary.content.starts_with(llvm::object::ThinArchiveMagic)) {
    fail("is a thin archive, which holds no code; audit its objects");
  }
  if (binary.content.starts_with(llvm::object::ArchiveMagic)) {
    read_archive(binary, depth);
    return;
  }
  if (depth == Depth::headers ||
      (depth == Depth::code_if_known && is_foreign_image(binary.content))) {
    add_headers(binary.content, "", binary);
    return;
  }
  const ElfImage image(binary.content);
  if (image.lacks_its_code()) {
    fail("holds debug information without the code; audit the program itself");
  }
  const unsigned type = image.file().getHeader().e_type;
  if (type == elf::ET_REL) {
    binary.kind = BinaryKind::object;
    link_objects({image}, binary);
  } else if (type == elf::ET_EXEC || type == elf::ET_DYN) {
    read_linked_file(image, image, binary);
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

void finish(Binary& binary) {
  std::ranges::sort(binary.data, {}, &DataSection::address);
  read_kernel_tables(binary);
  read_go_functions(binary);
  std::ranges::sort(binary.symbols, comes_before);
  for (const DataSection& section : binary.data) {
    // The kernel's link merges such tables into its data for the boot.
    if (lists_places_in_code(section.name) ||
        (binary.is_kernel && binary.is_linked() && section.name == ".init.data")) {
      std::erase_if(binary.pointers, [&](const Pointer& pointer) {
        return Range{section.address, section.end()}.holds(pointer.place);
      });
    }
  }
}

} // namespace

bool read_debug_file(const ElfImage& debug, Binary& binary) {
  if (debug.bytes_of(".debug_info").empty() &&
      (binary.has_names || debug.bytes_of(".symtab").empty())) {
    return false;
  }
  Binary whole{.content = binary.content,
               .stored_content = binary.stored_content,
               .mappings = binary.mappings};
  read_linked_file(ElfImage(binary.content), debug, whole);
  finish(whole);
  binary = std::move(whole);
  return true;
}

Binary read_binary(std::string_view name, std::string_view content, Depth depth) {
  // An empty archive names no architecture, and any will do for it.
  Binary binary{.architecture = architectures.front(),
                .architecture_name = architectures.front()->name,
                .content = content,
                .stored_content = content};
  try {
    if (is_compressed_kernel_code(name, content)) {
      const auto plain = std::make_shared<const std::string>(decompressed_kernel_code(content));
      binary.content = *plain;
      binary.mappings.push_back(plain);
    }
    read_content(binary, depth);
  } catch (const Error& error) {
    fail("{} {}", printable(name), printable(error.what()));
  }
  finish(binary);
  return binary;
}

std::shared_ptr<llvm::MemoryBuffer> map_file(const NamedFile& file) {
  // Opening a pipe or a device could block.
  if (std::error_code error; !fs::is_regular_file(file.stored, error) && !error) {
    fail("{} is not a regular file", printable(file.path));
  }
  auto mapping = llvm::MemoryBuffer::getFile(file.stored, false, false);
  if (!mapping) {
    fail("cannot read {}: {}", printable(file.path), mapping.getError().message());
  }
  return std::move(*mapping);
}

Binary read_binary(const NamedFile& file, Depth depth) {
  const auto mapping = map_file(file);
  Binary binary = read_binary(file.path, mapping->getBuffer(), depth);
  binary.mappings.push_back(mapping);
  return binary;
}

bool has_binary_magic(const fs::path& name, std::string_view start) {
  return is_compressed_kernel_code(name, start) || start.starts_with(elf::ElfMagic) ||
         start.starts_with(llvm::object::ArchiveMagic) ||
         start.starts_with(llvm::object::ThinArchiveMagic) || start.starts_with("BC\xc0\xde") ||
         start.starts_with("\xde\xc0\x17\x0b");
}

} // namespace flagcost::binary
