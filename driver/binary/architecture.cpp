#include "binary/architecture.hpp"

namespace flagcost::binary {

std::span<const Architecture* const> architectures() {
  static constexpr std::array list{&x86::architecture};
  return list;
}

} // namespace flagcost::binary
