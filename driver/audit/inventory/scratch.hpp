#pragma once

#include "audit/inventory/file_tree.hpp"
#include "base/support/error.hpp"

#include <mutex>

namespace flagcost::inventory {

// An input goes past a limit, or there is no room for it. That refuses all of the input. It is no
// Error, since a handler for those skips only the inner container that is at fault.
class LimitExceeded : public std::runtime_error {
public:
  using std::runtime_error::runtime_error;
};

// A new file in the folder for unpacked files.
struct ScratchFile {
  Stored stored;
  Descriptor descriptor;

  // Throws LimitExceeded unless all of the bytes were written.
  void write(std::uint64_t offset, std::string_view bytes) const;
};

// The private folder for unpacked files, which is made when the first one needs it. The files get
// numbers for names, so no name in an archive decides where anything is written.
class Scratch {
public:
  ScratchFile new_file();

private:
  std::mutex _mutex;
  std::optional<TemporaryFolder> _folder;
  std::uint64_t _files = 0;
};

} // namespace flagcost::inventory
