#pragma once

#include <clocale>
#include <memory>

namespace flagcost {

// libarchive converts names to the thread's locale, and fails on those that the locale lacks. This
// makes that UTF-8 until the result is destroyed.
inline std::shared_ptr<void> use_utf8_names() {
  static auto* const utf8 = newlocale(LC_CTYPE_MASK, "C.UTF-8", nullptr);
  return {uselocale(utf8), uselocale};
}

} // namespace flagcost
