#include "audit/mapped_file.hpp"

#include "support/error.hpp"
#include "support/terminal.hpp"

#include <cstring>
#include <fcntl.h>
#include <sys/mman.h>

namespace flagcost::audit {

MappedFile::MappedFile(const fs::path& path) {
  const std::string name = printable(path.string());
  std::error_code error;
  // Opening a pipe or a device could block.
  if (!fs::is_regular_file(path, error) && !error) {
    fail("{} is not a regular file", name);
  }
  _size = fs::file_size(path, error);
  if (error) {
    fail("cannot read {}: {}", name, error.message());
  }
  if (_size > 0) {
    _start = mmap(nullptr, _size, PROT_READ, MAP_PRIVATE, open_file(path, O_RDONLY).get(), 0);
  }
  if (_start == MAP_FAILED) {
    fail("cannot read {}: {}", name, std::strerror(errno));
  }
}

MappedFile::~MappedFile() {
  if (_start) {
    munmap(_start, _size);
  }
}

} // namespace flagcost::audit
