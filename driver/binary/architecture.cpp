#include "binary/architecture.hpp"

// Every architecture, by the name of its folder below arch/ and of its namespace.
#define FLAGCOST_ARCHITECTURES(ENTRY) ENTRY(x86)

namespace flagcost::binary {

#define FLAGCOST_DECLARE_ARCHITECTURE(name)                                                        \
  namespace name {                                                                                 \
  extern const Architecture architecture;                                                          \
  }
FLAGCOST_ARCHITECTURES(FLAGCOST_DECLARE_ARCHITECTURE)

std::span<const Architecture* const> architectures() {
#define FLAGCOST_LIST_ARCHITECTURE(name) &name::architecture,
  static constexpr std::array list{FLAGCOST_ARCHITECTURES(FLAGCOST_LIST_ARCHITECTURE)};
  return list;
}

} // namespace flagcost::binary
