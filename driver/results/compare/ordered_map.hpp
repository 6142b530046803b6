#pragma once

#include <llvm/ADT/MapVector.h>

#include <map>
#include <vector>

namespace flagcost::compare {

// A map that lists its entries in the order in which they were added.
template <typename Key, typename Value>
using OrderedMap =
    llvm::MapVector<Key, Value, std::map<Key, std::size_t>, std::vector<std::pair<Key, Value>>>;

} // namespace flagcost::compare
