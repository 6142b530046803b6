#pragma once

#include "base/support/text.hpp"

namespace flagcost {

// Joins each of rustc's options to its value, as in -Copt-level=2 and --cfg=unix.
inline Strings rust_options(const Strings& words) {
  static const Strings with_value{"--cfg",     "--crate-name", "--crate-type",
                                  "--out-dir", "--print",      "--target"};
  Strings options;
  for (const std::string& word : words) {
    const std::string last = options.empty() ? "" : options.back();
    if ((last == "-C" || last == "-Z" || last == "--codegen") && !word.starts_with('-')) {
      options.back() = (last == "-Z" ? "-Z" : "-C") + word;
    } else if (contains(with_value, last)) {
      options.back() += "=" + word;
    } else {
      options.push_back(word);
    }
  }
  return options;
}

} // namespace flagcost
