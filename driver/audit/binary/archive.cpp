#include "audit/binary/elf/image.hpp"

#include <llvm/Object/Archive.h>

namespace flagcost::binary {
namespace {

using llvm::object::Archive;

// The members up to the end, or up to the damage that `error` then describes.
std::vector<Archive::Child> children_of(const Archive& archive, llvm::Error& error) {
  std::vector<Archive::Child> list;
  for (const Archive::Child& child : archive.children(error)) {
    list.push_back(child);
  }
  return list;
}

// An archive that was cut between two members shows it only in its index, which is a count and then
// the offset of each symbol's member.
void check_index(const Archive& archive) {
  const auto words = entries_in<llvm::support::ubig32_t>(archive.getSymbolTable());
  const auto is_missing = [&](std::uint32_t offset) { return offset >= archive.getData().size(); };
  if (archive.kind() == Archive::K_GNU && !words.empty() &&
      (words[0] >= words.size() || llvm::any_of(words.slice(1, words[0]), is_missing))) {
    fail("is truncated: its index lists members that are missing");
  }
}

} // namespace

Strings archive_members(const fs::path& path) {
  const auto file = llvm::MemoryBuffer::getFile(path.string(), false, false);
  const auto archive = file ? llvm::expectedToStdOptional(Archive::create(**file)) : std::nullopt;
  if (!archive) {
    return {};
  }
  Strings names;
  llvm::Error damage = llvm::Error::success();
  for (const Archive::Child& member : children_of(**archive, damage)) {
    if (const auto name = llvm::expectedToStdOptional(member.getName())) {
      names.push_back(name->str());
    }
  }
  llvm::consumeError(std::move(damage));
  return names;
}

void for_each_member(std::string_view content,
                     const std::function<void(std::string_view, const std::string&)>& read) {
  const auto archive = checked(Archive::create({content, "archive"}));
  llvm::Error damage = llvm::Error::success();
  const auto members = children_of(*archive, damage);
  check(std::move(damage));
  check_index(*archive);
  for (const Archive::Child& member : members) {
    const std::string_view bytes = checked(member.getBuffer());
    const auto offset = static_cast<std::size_t>(bytes.data() - content.data());
    if (offset > content.size() || bytes.size() > content.size() - offset) {
      fail("is truncated: its last member is incomplete");
    }
    const std::string name = checked(member.getName()).substr(0, 4096).str();
    try {
      read(bytes, name);
    } catch (const Error& error) {
      fail("has a member, {}, that {}", name, error.what());
    }
  }
}

} // namespace flagcost::binary
