#include "audit/elf/reader.hpp"

#include "audit/elf/cursor.hpp"
#include "audit/elf/image.hpp"

#include <llvm/Object/Archive.h>

#include <algorithm>

namespace flagcost::audit {
namespace {

namespace elf = llvm::ELF;

// ELF headers are read in place, which needs an alignment that archives do not give their members.
std::string_view aligned(std::string_view content, Binary& binary) {
  const bool is_aligned = reinterpret_cast<std::uintptr_t>(content.data()) % 8 == 0;
  return is_aligned ? content : binary.storage.emplace_back(content);
}

// An archive that was cut between two members shows it only in its index.
void check_index(std::string_view index, std::size_t archive_size) {
  Cursor cursor(index, "the archive's index");
  const auto next = [&] { return llvm::byteswap(cursor.read<std::uint32_t>()); };
  for (std::uint32_t count = index.empty() ? 0 : next(); count > 0; --count) {
    if (next() >= archive_size) {
      fail("is truncated: its index lists members that are missing");
    }
  }
}

std::vector<std::pair<std::string, std::string_view>> archive_members(std::string_view content) {
  const auto archive = checked(llvm::object::Archive::create({content, "archive"}));
  std::vector<llvm::object::Archive::Child> children;
  llvm::Error error = llvm::Error::success();
  for (const auto& child : archive->children(error)) {
    children.push_back(child);
  }
  if (error) {
    fail("is truncated or corrupt: {}", llvm::toString(std::move(error)));
  }
  std::vector<std::pair<std::string, std::string_view>> members;
  for (const auto& child : children) {
    const std::string_view bytes = checked(child.getBuffer());
    const auto offset = static_cast<std::size_t>(bytes.data() - content.data());
    if (offset > content.size() || bytes.size() > content.size() - offset) {
      fail("is truncated: its last member is incomplete");
    }
    members.emplace_back(checked(child.getName()).substr(0, 4096).str(), bytes);
  }
  if (archive->kind() == llvm::object::Archive::K_GNU) {
    check_index(archive->getSymbolTable(), content.size());
  }
  return members;
}

void read_archive(std::string_view content, Binary& binary) {
  binary.kind = FileKind::archive;
  std::vector<std::pair<std::string, Image>> objects;
  for (const auto& [name, bytes] : archive_members(content)) {
    try {
      objects.emplace_back(name, Image(aligned(bytes, binary)));
      if (objects.back().second.file().getHeader().e_type != elf::ET_REL) {
        fail("is not an object");
      }
    } catch (const Error& error) {
      fail("has a member, {}, that {}", name, error.what());
    }
  }
  link_objects(objects, binary);
}

// Of several names for one address, `printf` is preferred to `_IO_printf` and `__printf`.
bool comes_before(const Symbol& a, const Symbol& b) {
  if (a.address != b.address) {
    return a.address < b.address;
  }
  return std::tuple(a.name.find_first_not_of('_'), a.name.size(), a.name) <
         std::tuple(b.name.find_first_not_of('_'), b.name.size(), b.name);
}

} // namespace

Binary read_binary(std::string_view content) {
  Binary binary;
  if (content.empty()) {
    fail("is empty");
  }
  if (content.starts_with(llvm::object::ThinArchiveMagic)) {
    fail("is a thin archive, which holds no code; audit its objects");
  }
  if (content.starts_with(llvm::object::ArchiveMagic)) {
    read_archive(content, binary);
  } else {
    const Image image(aligned(content, binary));
    const unsigned type = image.file().getHeader().e_type;
    if (type == elf::ET_REL) {
      binary.kind = FileKind::object;
      link_objects({{"", image}}, binary);
    } else if (type == elf::ET_EXEC || type == elf::ET_DYN) {
      read_linked_file(image, binary);
    } else {
      fail("is an ELF file, but not an executable, shared library or object");
    }
  }
  std::ranges::sort(binary.symbols, comes_before);

  return binary;
}

} // namespace flagcost::audit
