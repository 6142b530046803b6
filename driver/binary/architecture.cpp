#include "binary/architecture.hpp"

namespace flagcost::binary {

// Each architecture is defined in its folder below arch/.
namespace x86 {
extern const Architecture architecture;
}

std::span<const Architecture* const> architectures() {
  static constexpr std::array list{&x86::architecture};
  return list;
}

} // namespace flagcost::binary
