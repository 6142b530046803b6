#include "shim/stand_in.hpp"

#include <sys/auxv.h>

#include <cstdio>

int main(int argc, char** argv) {
  try {
    // The path given to execve. After a search of PATH, argv[0] is only a name.
    // NOLINTNEXTLINE(performance-no-int-to-ptr)
    const auto* path = reinterpret_cast<const char*>(getauxval(AT_EXECFN));
    return flagcost::shim::stand_in(path, {argv + 1, argv + argc});
  } catch (const std::exception& error) {
    std::fprintf(stderr, "flagcost-shim: error: %s\n", error.what());
    return 1;
  }
}
