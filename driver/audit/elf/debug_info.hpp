#pragma once

#include "audit/elf/binary.hpp"

namespace flagcost::audit {

struct SourceLine {
  std::string file;
  unsigned line = 0;
};

// The lines that the file's DWARF gives for these addresses. Damaged tables give none.
std::map<Address, SourceLine> find_source_lines(const Binary& binary,
                                                std::vector<Address> addresses);

std::string demangled(std::string_view name);

} // namespace flagcost::audit
