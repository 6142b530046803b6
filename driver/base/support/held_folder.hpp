#pragma once

#include <string_view>

// One name that leads every process to the folder of its own build. The launcher opens the folder
// under a fixed descriptor, which the command inherits. Programs have this name in __FILE__, so
// they can find their data, and yet are equal if their code is.
namespace flagcost::held_folder {

// Tells the launcher which folder to hold.
constexpr const char* variable = "FLAGCOST_HELD_FOLDER";
// Scripts use lower numbers, and a number from 64 on would make the kernel's table grow.
constexpr int descriptor = 57;
constexpr std::string_view path = "/proc/self/fd/57";

} // namespace flagcost::held_folder
