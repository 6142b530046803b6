#include "binary/binary.hpp"

#include <llvm/ADT/StringExtras.h>
#include <llvm/Demangle/Demangle.h>

namespace flagcost::binary {
namespace {

// Counts the S_, S1_, T_ and so on by which a mangled name repeats its earlier parts.
std::size_t back_references(std::string_view name) {
  std::size_t count = 0;
  bool open = false;
  for (const char letter : name) {
    count += open && letter == '_' ? 1 : 0;
    open = letter == 'S' || letter == 'T' ||
           (open && (llvm::isDigit(letter) || llvm::isUpper(letter)));
  }
  return count;
}

} // namespace

std::string demangled(std::string_view name) {
  // The demangler recurses, and its output can double with every two back references, so a
  // hostile name is left as it is.
  constexpr std::size_t longest_name = 1000;
  constexpr std::size_t most_references = 24;
  if (!name.starts_with("_Z") || name.size() > longest_name ||
      back_references(name) > most_references) {
    return std::string(name);
  }
  return llvm::demangle(name);
}

} // namespace flagcost::binary
