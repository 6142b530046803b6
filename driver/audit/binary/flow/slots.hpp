#pragma once

#include "audit/binary/flow/flow.hpp"

// Tells from the way that a frame's slots are filled what may lie in them.
namespace flagcost::binary {

// A load or store at a fixed place in the frame.
struct Slot {
  std::int32_t offset = 0;
  std::uint8_t size = 0;
  bool is_load = false;
  bool holds_argument = false; // or something that was computed from one
  bool holds_plain_argument = false;
  bool holds_copy = false; // a part of a structure from elsewhere in memory
  bool holds_constant = false;

  auto operator<=>(const Slot&) const = default;
};

// Sets `may_be_parameter`, `may_be_copy` and `may_be_scalar`, and sorts the exposures by address.
void judge_exposures(std::vector<Exposure>& exposures, std::vector<Slot> slots, Extent extent);

} // namespace flagcost::binary
