#pragma once

#include "base/support/files.hpp"

// Where the running program, its helper programs and its data are installed. Helpers and data are
// found relative to the program, so an installation can be moved.
namespace flagcost {

std::string_view program_version();
fs::path own_program();
fs::path helper_program(std::string_view name);
fs::path data_folder();

} // namespace flagcost
