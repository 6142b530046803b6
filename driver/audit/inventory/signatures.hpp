#pragma once

#include "audit/inventory/content.hpp"

// The bytes by which containers and code are known.
namespace flagcost::inventory {

// What the signature at the start of a file says, if it has one.
std::optional<Recognised> match_signature(std::string_view head);

// The first offset, from this one on, at which a container or an ELF file starts. Since any data
// may lie before it, only a whole and sound header counts.
std::optional<std::uint64_t> find_signature(Bytes& bytes, std::uint64_t offset);

// Whether that would find one in a file's head, at an offset below the limit.
bool has_signature_before(std::string_view head, std::size_t limit);

} // namespace flagcost::inventory
