#include "binary/archive.hpp"

#include <llvm/Object/Archive.h>

namespace flagcost::binary {

Strings archive_members(const fs::path& path) {
  const auto file = llvm::MemoryBuffer::getFile(path.string(), false, false);
  const auto archive =
      file ? llvm::expectedToStdOptional(llvm::object::Archive::create(**file)) : std::nullopt;
  if (!archive) {
    return {};
  }
  Strings names;
  llvm::Error damage = llvm::Error::success();
  for (const auto& member : (*archive)->children(damage)) {
    if (const auto name = llvm::expectedToStdOptional(member.getName())) {
      names.push_back(name->str());
    }
  }
  llvm::consumeError(std::move(damage));
  return names;
}

} // namespace flagcost::binary
