#pragma once

#include "explain/source_index.hpp"

namespace flagcost::explain {

// Says how to make a costly construct in this function cheaper, if the evidence supports anything.
std::optional<std::string> advise(const Construct& construct, const std::string& function,
                                  BuildPair& builds, SourceIndex& index);

} // namespace flagcost::explain
