#pragma once

#include "binary/arch/x86/instruction.hpp"

#include <cstring>

namespace flagcost::binary::x86 {

// Remembers decoded instructions by their bytes. Compiled code repeats a few thousand encodings, so
// most instructions need no decoder; without the cache, the audit of gcc's cc1plus takes 1.6 times
// as long. A hit always rests on a comparison of all bytes that decide the decoding; the only bytes
// left out are a final offset or constant, which is read afresh.
class DecodeCache {
public:
  bool find(std::string_view bytes, Address address, Instruction& result) const {
    if (bytes.size() < window) {
      return false;
    }
    const auto word = read<std::uint64_t>(bytes, 0);
    const std::uint8_t length = _lengths[start_of(word)];
    const std::uint64_t key = key_of(word, length);
    const Entry& entry = _entries[slot_of(key)];
    if (length == 0 || entry.key != key || entry.length != length) {
      return false;
    }
    result = entry.instruction;
    result.address = address;
    if (result.size > length) {
      const std::int32_t offset = result.size - length == 1 ? read<std::int8_t>(bytes, length)
                                                            : read<std::int32_t>(bytes, length);
      if (result.has_immediate) {
        result.immediate = static_cast<std::uint32_t>(offset);
      } else {
        result.target = result.end() + static_cast<Address>(std::int64_t{offset});
        result.displacement = result.has_memory ? offset : 0;
      }
    }
    return true;
  }

  void remember(std::string_view bytes, const Instruction& instruction) {
    if (bytes.size() < window) {
      return;
    }
    const int offset_size = final_offset_size(bytes, instruction);
    const bool is_relative = instruction.is_direct_branch() || instruction.base == Reg::rip;
    const auto length = static_cast<std::uint8_t>(instruction.size - offset_size);
    if (length <= 8 && instruction.op != Op::undecoded && (offset_size > 0 || !is_relative)) {
      const auto word = read<std::uint64_t>(bytes, 0);
      const std::uint64_t key = key_of(word, length);
      _lengths[start_of(word)] = length;
      _entries[slot_of(key)] = {key, length, instruction};
    }
  }

private:
  struct alignas(64) Entry {
    std::uint64_t key = 0;
    std::uint8_t length = 0; // how many bytes the key has
    Instruction instruction;
  };

  static constexpr std::size_t window = 12; // the longest key and an offset
  static constexpr int slot_bits = 13;

  template <typename Number>
  static Number read(std::string_view bytes, std::size_t offset) {
    Number value{};
    std::memcpy(&value, &bytes[offset], sizeof value);
    return value;
  }

  // The size of the offset or constant that the instruction certainly ends in, and otherwise 0.
  static int final_offset_size(std::string_view bytes, const Instruction& instruction) {
    if (instruction.is_direct_branch()) {
      const auto first = read<std::uint8_t>(bytes, 0);
      if (first == 0xe8 || first == 0xe9 || first == 0x0f) { // with no prefix
        return 4;
      }
      return instruction.size == 2 ? 1 : 0;
    }
    // mov $constant,%r32, with or without the REX prefix for r8d and up.
    const bool extended = read<std::uint8_t>(bytes, 0) == 0x41;
    if (instruction.size == (extended ? 6 : 5) &&
        (read<std::uint8_t>(bytes, extended ? 1 : 0) & 0xf8) == 0xb8) {
      return 4;
    }
    const bool moves = instruction.op == Op::mov || instruction.op == Op::lea;
    return moves && instruction.base == Reg::rip && !instruction.has_immediate ? 4 : 0;
  }

  // The first bytes suggest the length: two, or three after REX or an escape.
  static std::size_t start_of(std::uint64_t word) {
    const bool longer = (word & 0xf0) == 0x40 || (word & 0xff) == 0x0f;
    return static_cast<std::uint32_t>((word & (longer ? 0xff'ffff : 0xffff)) * 0x9e37'79b1) >> 16;
  }

  static std::uint64_t key_of(std::uint64_t word, unsigned length) {
    return length >= 8 ? word : word & ((std::uint64_t{1} << (8 * length)) - 1);
  }

  static std::size_t slot_of(std::uint64_t key) {
    return (key * 0x9e37'79b9'7f4a'7c15) >> (64 - slot_bits);
  }

  std::vector<std::uint8_t> _lengths = std::vector<std::uint8_t>(1 << 16);
  std::vector<Entry> _entries = std::vector<Entry>(1 << slot_bits);
};

} // namespace flagcost::binary::x86
