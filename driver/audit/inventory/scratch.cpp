#include "audit/inventory/scratch.hpp"

#include <fcntl.h>
#include <unistd.h>

#include <cstring>

namespace flagcost::inventory {
namespace {

[[noreturn]] void refuse_for_lack_of_room(const fs::path& file, int error) {
  throw LimitExceeded(fmt::format("cannot be unpacked into {}: {}; {}",
                                  file.parent_path().parent_path().string(), std::strerror(error),
                                  error == EFBIG ? "raise the limit on file sizes (ulimit -f)"
                                                 : "set TMPDIR to a folder with room"));
}

} // namespace

void ScratchFile::write(std::uint64_t offset, std::string_view bytes) const {
  while (!bytes.empty()) {
    const ssize_t count =
        pwrite(descriptor.get(), bytes.data(), bytes.size(), static_cast<off_t>(offset));
    if (count < 0) {
      refuse_for_lack_of_room(*stored, errno);
    }
    bytes.remove_prefix(static_cast<std::size_t>(count));
    offset += static_cast<std::uint64_t>(count);
  }
}

ScratchFile Scratch::new_file() {
  std::unique_lock lock(_mutex);
  try {
    if (!_folder) {
      _folder.emplace();
    }
  } catch (const std::exception& error) {
    throw LimitExceeded(fmt::format("cannot be unpacked: {}; set TMPDIR", error.what()));
  }
  const fs::path path = *_folder / std::to_string(++_files);
  lock.unlock();
  Descriptor file(open(path.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600));
  if (!file) {
    refuse_for_lack_of_room(path, errno);
  }
  const Stored stored(new std::string(path), [](const std::string* name) {
    unlink(name->c_str());
    delete name;
  });
  return {stored, std::move(file)};
}

} // namespace flagcost::inventory
