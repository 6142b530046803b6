#pragma once

#include "audit/binary/arch/x86/instruction.hpp"

#include <cstring>
#include <numeric>

namespace flagcost::binary::x86 {

// The sizes of the numbers that an instruction ends in. The distance of a direct branch counts as a
// displacement.
struct NumberSizes {
  std::uint8_t displacement = 0;
  std::uint8_t immediate = 0;
  bool is_unsigned = false; // the immediate
};

// Remembers decoded instructions by their bytes, without the displacement and the immediate that
// they end in. Compiled code repeats a few thousand such starts, so nearly no instruction needs the
// decoder, which is ten times as slow.
class DecodeCache {
public:
  // A look-up reads this many bytes, although only the instruction's own decide the result.
  static constexpr std::size_t window = 19;

  // Returns the instruction's size, or 0 if it is not known. The size comes from a small table, so
  // that the processor can go on to the next instruction while it fetches the entry of this one.
  [[gnu::always_inline]] std::size_t find(std::string_view bytes, Address address,
                                          Instruction& result) {
    const std::uint64_t word = word_at(bytes, 0);
    Guess& guess = _guesses[start_of(word)];
    std::size_t size = guess.size;
    const Entry* entry = &entry_for(key_of(word, guess.length));
    if (entry->key != key_of(word, guess.length) || (entry->instruction.size ^ size) != 0)
        [[unlikely]] {
      entry = find_any_length(word);
      if (!entry) {
        return 0;
      }
      guess = {entry->length, entry->instruction.size};
      size = guess.size;
    }
    entry->complete(bytes, address, result);
    return size;
  }

  // Whether another file should start with an empty cache, so that there is room for its own.
  bool is_crowded() const { return _entries.size() > UINT16_MAX / 2; }

  // Finds the numbers at the instruction's end by trial: with other bytes in their place, `decode`
  // must give what the entry predicts.
  template <typename Decode>
  void remember(std::string_view bytes, const Instruction& instruction, const Decode& decode) {
    if (instruction.op == Op::undecoded || _entries.size() > UINT16_MAX) {
      return;
    }
    const auto predicts = [&](const Entry& entry, std::string_view sample,
                              const Instruction& truth) {
      Instruction predicted;
      entry.complete(sample, instruction.address, predicted);
      return predicted == truth;
    };
    for (const NumberSizes& layout : layouts) {
      const int length = instruction.size - layout.displacement - layout.immediate;
      const bool is_relative = instruction.is_direct_branch() || instruction.base == Reg::rip;
      if (length < 1 || length > longest_key ||
          (layout.displacement > 0 && !instruction.has_memory && !is_relative) ||
          (layout.immediate > 0) != instruction.has_immediate) {
        continue;
      }
      const Entry entry{instruction, key_of(word_at(bytes, 0), static_cast<unsigned>(length)),
                        static_cast<std::uint8_t>(length), layout, is_relative};
      if (!predicts(entry, bytes, instruction)) {
        continue;
      }
      std::string other(bytes.substr(0, window));
      std::iota(other.begin() + length, other.end(), '\x91');
      if (predicts(entry, other, decode(other, instruction.address))) {
        _slots[slot_of(entry.key)] = static_cast<std::uint16_t>(_entries.size());
        _entries.push_back(entry);
        return;
      }
    }
  }

private:
  // What the latest instruction with the same first bytes had.
  struct Guess {
    std::uint8_t length;
    std::uint8_t size;
  };

  struct alignas(64) Entry {
    Instruction instruction;
    std::uint64_t key = 0;
    std::uint8_t length = 0; // the bytes before the numbers
    NumberSizes layout;
    bool is_relative = false;

    // It is written without branches, which the processor could not predict.
    void complete(std::string_view bytes, Address address, Instruction& result) const {
      const std::int64_t displacement = number_at(bytes, length, layout.displacement, false);
      result = instruction;
      result.address = address;
      result.immediate =
          number_at(bytes, length + layout.displacement, layout.immediate, layout.is_unsigned);
      result.displacement = static_cast<std::int32_t>(displacement) &
                            -static_cast<std::int32_t>(instruction.has_memory);
      result.target = (address + instruction.size + static_cast<Address>(displacement)) &
                      -static_cast<Address>(is_relative);
    }
  };

  static constexpr std::array<NumberSizes, 15> layouts{{{4, 4},
                                                        {4, 2},
                                                        {4, 1},
                                                        {1, 4},
                                                        {1, 2},
                                                        {4, 0},
                                                        {0, 4},
                                                        {0, 4, true},
                                                        {1, 1},
                                                        {1, 1, true},
                                                        {0, 2},
                                                        {1, 0},
                                                        {0, 1},
                                                        {0, 1, true},
                                                        {0, 0}}};
  static constexpr int longest_key = 7;
  static_assert(window == longest_key + 4 + sizeof(std::uint64_t));
  static constexpr int slot_bits = 17;

  static std::uint64_t word_at(std::string_view bytes, std::size_t offset) {
    std::uint64_t word = 0;
    std::memcpy(&word, &bytes[offset], sizeof word);
    return word;
  }

  static std::int64_t number_at(std::string_view bytes, std::size_t offset, unsigned size,
                                bool is_unsigned) {
    const std::uint64_t limit = std::uint64_t{1} << (8 * size);
    const std::uint64_t sign = (limit >> 1) & (static_cast<std::uint64_t>(is_unsigned) - 1);
    return static_cast<std::int64_t>(((word_at(bytes, offset) & (limit - 1)) ^ sign) - sign);
  }

  // The first bytes suggest the length: two, and one more after each of REX, an escape and a prefix
  // of SSE.
  static std::size_t start_of(std::uint64_t word) {
    static constexpr auto is_lead = [] {
      std::array<std::uint8_t, 256> table{};
      std::fill_n(&table[0x40], 16, 1);
      table[0x0f] = table[0x66] = table[0xf2] = table[0xf3] = 1;
      return table;
    }();
    const unsigned first = is_lead[word & 0xff];
    const unsigned second = first & is_lead[(word >> 8) & 0xff];
    return ((static_cast<std::uint32_t>(word) & (~0U >> (16 - 8 * (first + second)))) *
            0x9e37'79b1U) >>
           16;
  }

  // The first `length` bytes, with a bit set above them so that keys of two lengths differ.
  static std::uint64_t key_of(std::uint64_t word, unsigned length) {
    const std::uint64_t limit = std::uint64_t{1} << (8 * length);
    return (word & (limit - 1)) | limit;
  }

  static std::size_t slot_of(std::uint64_t key) {
    return (key * 0x9e37'79b9'7f4a'7c15) >> (64 - slot_bits);
  }

  const Entry& entry_for(std::uint64_t key) const { return _entries[_slots[slot_of(key)]]; }

  // No instruction starts with the bytes of another, so any length that fits is the right one.
  const Entry* find_any_length(std::uint64_t word) const {
    for (std::uint8_t tried = 1; tried <= longest_key; ++tried) {
      if (const Entry& entry = entry_for(key_of(word, tried)); entry.key == key_of(word, tried)) {
        return &entry;
      }
    }
    return nullptr;
  }

  std::vector<Guess> _guesses = std::vector<Guess>(1 << 16);
  std::vector<std::uint16_t> _slots = std::vector<std::uint16_t>(1 << slot_bits);
  std::vector<Entry> _entries = std::vector<Entry>(1); // the first matches no key
};

} // namespace flagcost::binary::x86
