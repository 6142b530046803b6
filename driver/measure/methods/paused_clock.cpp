#include "measure/methods/paused_clock.hpp"

#include "base/support/error.hpp"
#include "measure/run/program_variables.hpp"

#include <fcntl.h>
#include <sys/mman.h>

#include <cstring>

namespace flagcost::measure {

PausedClock::PausedClock(Command& command) {
  const fs::path file = _folder / "page";
  write_file(file, std::string(sizeof *_page, '\0'));
  void* mapping = mmap(nullptr, sizeof *_page, PROT_READ | PROT_WRITE, MAP_SHARED,
                       open_file(file, O_RDWR).get(), 0);
  if (mapping == MAP_FAILED) {
    fail("cannot map {}: {}; set TMPDIR to another folder", file.string(), std::strerror(errno));
  }
  _page = static_cast<paused_clock::Page*>(mapping);
  run::preload_helper(command, "flagcost-clock.so");
  command.environment[paused_clock::file_variable] = file.string();
}

PausedClock::~PausedClock() {
  munmap(_page, sizeof *_page);
}

} // namespace flagcost::measure
