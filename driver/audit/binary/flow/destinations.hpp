#pragma once

#include "audit/binary/body.hpp"

#include <functional>

// Works out where the indirect calls and jumps of a function lead.
namespace flagcost::binary {

struct IndirectBranch {
  Address address = 0;
  Step target; // a copy or a load, which gives the address that it goes to
  bool is_call = false;
  bool needs_pad = true; // the processor would look for a landing pad
};

// An instruction that gives a register an address that may lead a branch to its target.
struct FormedAddress {
  Address place = 0;
  Address address = 0;    // 0 if it is that of an import
  std::string_view name;  // of an import, or of a function of the runtime
  bool is_offset = false; // the address of the GOT is still to be added, and a slot may be loaded
};

struct BranchInput {
  std::span<const Step> steps;
  CallingConvention convention;
  std::span<const IndirectBranch> branches;
  std::span<const FormedAddress> formed; // sorted by place
  // Given the instructions that load an entry of a table and add it to a base, says what the
  // entries are like, if it knows.
  std::function<std::optional<JumpTable>(Address load, Address sum)> table_format;
};

// Fills Body::destinations, and moves each of Body::references that leads to a branch to that
// branch. It takes the branches that only go to a table's cases or to a named function out of
// Body::pointer_branches.
void find_destinations(const BranchInput& input, Body& body);

} // namespace flagcost::binary
