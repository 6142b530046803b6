#include "audit/binary/binary.hpp"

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
    open = letter == 'S' || (letter == 'B' && name.starts_with("_R")) || letter == 'T' ||
           (open && (llvm::isDigit(letter) || llvm::isUpper(letter) ||
                     (name.starts_with("_R") && llvm::isLower(letter))));
  }
  return count;
}

constexpr std::size_t rust_hash_size = 16;

// Rust's older names look like those of C++, and end in 17h, a hash and E.
bool is_older_rust_name(std::string_view name) {
  const std::size_t hash = name.substr(0, name.find(".llvm.")).size() - rust_hash_size - 4;
  return name.starts_with("_ZN") && hash < name.size() && name.substr(hash).starts_with("17h") &&
         name[hash + 3 + rust_hash_size] == 'E' &&
         std::ranges::all_of(name.substr(hash + 3, rust_hash_size), llvm::isHexDigit);
}

// They spell punctuation as $LT$ or $u20$, and :: as two dots.
std::string with_rust_punctuation(std::string name) {
  name.resize(std::min(name.rfind("::h"), name.size()));
  static const std::map<std::string, std::string> signs{
      {"_$LT$", "<"}, {"_$u7b$", "{"}, {"..", "::"},  {"$LT$", "<"}, {"$GT$", ">"}, {"$LP$", "("},
      {"$RP$", ")"},  {"$RF$", "&"},   {"$BP$", "*"}, {"$C$", ","},  {"$SP$", "@"}};
  for (const auto& [escape, sign] : std::views::reverse(signs)) {
    name = replace_all(name, escape, sign);
  }
  for (const char sign : std::string_view(" !\"'+;=[]{}~")) {
    name = replace_all(name, fmt::format("$u{:x}$", static_cast<int>(sign)), {&sign, 1});
  }
  return name;
}

} // namespace

Language language_of(std::string_view name) {
  if (name.starts_with("_Z")) {
    return is_older_rust_name(name) ? Language::rust : Language::cxx;
  }
  if (name.starts_with("_RN") || name.starts_with("_RIN")) {
    return Language::rust;
  }
  return name.empty() ? Language::unknown : Language::c;
}

std::string demangled(std::string_view name) {
  // The demangler recurses, and its output can double with every two back references, so a
  // hostile name is left as it is.
  constexpr std::size_t longest_name = 1000;
  constexpr std::size_t most_references = 24;
  const Language language = language_of(name);
  if (language < Language::cxx || name.size() > longest_name ||
      back_references(name) > most_references) {
    return std::string(name);
  }
  const std::string plain = llvm::demangle(name);
  return language == Language::rust && name.starts_with("_Z") ? with_rust_punctuation(plain)
                                                              : plain;
}

} // namespace flagcost::binary
