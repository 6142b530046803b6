#include "audit/binary/flow/slots.hpp"

namespace flagcost::binary {
namespace {

constexpr auto offset_of = [](const auto& one) { return std::int64_t{one.offset}; };

// Both lists are sorted by offset.
struct Frame {
  std::span<const Exposure> exposures;
  std::span<const Slot> slots;
  Extent extent;

  std::span<const Slot> slots_in(std::int64_t start, std::int64_t end) const {
    return {std::ranges::lower_bound(slots, start, {}, offset_of),
            std::ranges::lower_bound(slots, end, {}, offset_of)};
  }

  bool is_exposed_in(std::int64_t start, std::int64_t end) const {
    const auto first = std::ranges::lower_bound(exposures, start, {}, offset_of);
    return first != exposures.end() && first->offset < end;
  }

  // Whether the next word is a second field of the same variable, which is then no parameter. It is
  // if the function fills part of it with something other than an argument, and never loads it or
  // takes its address.
  bool has_other_field(std::int64_t offset) const {
    const auto next = slots_in(offset + 8, offset + 16);
    return extent == Extent::whole && offset % 8 == 0 && offset + 16 < 0 && !next.empty() &&
           !is_exposed_in(offset + 1, offset + 16) &&
           std::ranges::none_of(next, [](const Slot& slot) {
             return slot.is_load || slot.holds_argument || slot.size >= 8;
           });
  }

  bool is_parameter_at(std::int64_t offset, bool Slot::* holds) const {
    constexpr std::int64_t widest = 32;
    const auto covers = [&](const Slot& slot) {
      return slot.*holds && offset_of(slot) + slot.size > offset;
    };
    return std::ranges::any_of(slots_in(offset - widest, offset + 1), covers) &&
           !has_other_field(offset);
  }

  // A loop may start just before the number.
  bool may_be_scalar(const Exposure& exposure) const {
    constexpr std::int64_t widest = 8;
    const std::int64_t offset = exposure.offset;
    return exposure.reaches_bytes &&
           std::ranges::any_of(slots_in(offset, offset + 2), [&](const Slot& slot) {
             return slot.size > 1 && slot.size <= widest && !slot.holds_constant &&
                    slots_in(offset_of(slot) + 1, offset_of(slot) + slot.size).empty();
           });
  }

  bool may_be_parameter(const Exposure& exposure) const {
    const std::int64_t offset = exposure.offset;
    const auto holds = exposure.kind == Exposure::Kind::indexed ? &Slot::holds_plain_argument
                                                                : &Slot::holds_argument;
    if (is_parameter_at(offset, holds)) {
      return true;
    }
    // A loop over the bytes of a parameter may start just before it, or keep a pointer to its end.
    return exposure.kind != Exposure::Kind::passed &&
           (is_parameter_at(offset + 1, holds) ||
            ((extent == Extent::start || is_exposed_in(offset - 8, offset - 7)) &&
             is_parameter_at(offset - 8, &Slot::holds_plain_argument)));
  }
};

} // namespace

void judge_exposures(std::vector<Exposure>& exposures, std::vector<Slot> slots, Extent extent) {
  // In most functions no slot is of interest, and sorting them would take time.
  const auto is_telling = [](const Slot& slot) { return slot.holds_argument || slot.holds_copy; };
  if (!exposures.empty() && (std::ranges::any_of(slots, is_telling) ||
                             std::ranges::any_of(exposures, &Exposure::reaches_bytes))) {
    std::ranges::sort(slots);
    slots.erase(std::ranges::unique(slots).begin(), slots.end());
    std::ranges::sort(exposures, {}, offset_of);
    const Frame frame{exposures, slots, extent};
    for (Exposure& exposure : exposures) {
      exposure.may_be_parameter = frame.may_be_parameter(exposure);
      exposure.may_be_scalar = frame.may_be_scalar(exposure);
      exposure.may_be_copy = std::ranges::any_of(
          frame.slots_in(exposure.offset, offset_of(exposure) + 1), &Slot::holds_copy);
    }
  }
  std::ranges::sort(exposures, {},
                    [](const Exposure& one) { return std::pair(one.address, one.offset); });
}

} // namespace flagcost::binary
