#pragma once

#include "base/support/files.hpp"
#include "base/support/text.hpp"

// Reports are posted, so they must not show the folders of their author's machine.
namespace flagcost::output {

// Whether the path is absolute, and outside the system's own folders.
bool is_local(const fs::path& path);

// Cuts a text at absolute paths. `length_at` gets the text from the start of each, and says how
// much of it to cut out, if any. Returns the pieces that are left and cut out, in turn.
Strings cut_at_paths(std::string_view text,
                     const std::function<std::size_t(std::string_view)>& length_at);

// Shortens each local path to "…/" and its last name.
std::string without_local_paths(std::string_view text);

} // namespace flagcost::output
