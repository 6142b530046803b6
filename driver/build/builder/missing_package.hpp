#pragma once

#include "base/recipe/recipe.hpp"

namespace flagcost::build {

// If a compiler's errors show that a part of the toolchain is not installed, returns words that
// name its Debian package, to follow the error. Otherwise it returns no text.
std::string advice_on_package(std::string_view errors, const recipe::Dialect& compiler);

} // namespace flagcost::build
