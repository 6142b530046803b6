#pragma once

#include <string_view>

namespace flagcost::audit {

// Whether the DWARF line table that starts here can be given to LLVM, which trusts the counts and
// forms in its header and crashes or loops on wrong ones.
bool has_sound_line_header(std::string_view table);

} // namespace flagcost::audit
