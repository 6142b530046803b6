#include "base/support/mapped_file.hpp"

#include "base/support/error.hpp"

#include <fcntl.h>
#include <sys/mman.h>

#include <cstring>

namespace flagcost {

MappedFile::MappedFile(const fs::path& path, Mode mode) {
  const Descriptor file = open_file(path, mode == Mode::write ? O_RDWR : O_RDONLY);
  if (const std::size_t size = fs::file_size(path); size > 0) {
    void* start = mmap(nullptr, size, mode == Mode::write ? PROT_READ | PROT_WRITE : PROT_READ,
                       MAP_SHARED, file.get(), 0);
    if (start == MAP_FAILED) {
      fail("cannot map {}: {}", path.string(), std::strerror(errno));
    }
    _bytes = {static_cast<char*>(start), size};
  }
}

MappedFile::~MappedFile() {
  munmap(_bytes.data(), _bytes.size());
}

} // namespace flagcost
