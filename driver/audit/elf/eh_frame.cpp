#include "audit/elf/eh_frame.hpp"

#include "audit/elf/cursor.hpp"

namespace flagcost::audit {
namespace {

// What a common information entry says about the records that refer to it.
struct CommonEntry {
  std::uint8_t encoding = 0;
  bool augmented = false;
  bool signal_frame = false;
  bool has_personality = false;
};

std::uint64_t read_encoded(Cursor& cursor, std::uint8_t encoding) {
  switch (encoding & 0x0f) {
  case 0x00:
  case 0x04:
  case 0x0c:
    return cursor.read<std::uint64_t>();
  case 0x03:
    return cursor.read<std::uint32_t>();
  case 0x0b:
    return static_cast<std::uint64_t>(std::int64_t{cursor.read<std::int32_t>()});
  default:
    fail("is corrupt: .eh_frame has the pointer encoding {:#x}", encoding);
  }
}

CommonEntry read_common_entry(Cursor& record) {
  record.take(1); // version
  const std::string_view augmentation = record.read_string();
  CommonEntry entry{.augmented = augmentation.starts_with('z')};
  if (!entry.augmented) {
    return entry;
  }
  // Code alignment, data alignment, return register and the length of what follows.
  for (int field = 0; field < 4; ++field) {
    record.read_leb128();
  }
  for (const char letter : augmentation) {
    if (letter == 'R') {
      entry.encoding = record.read<std::uint8_t>();
    } else if (letter == 'P') {
      entry.has_personality = true;
      read_encoded(record, record.read<std::uint8_t>());
    } else if (letter == 'L') {
      record.take(1);
    } else if (letter == 'S') {
      entry.signal_frame = true;
    }
  }
  return entry;
}

std::uint64_t first_rule_offset(Cursor& rules, std::uint64_t size) {
  const std::uint8_t rule = rules.left() > 0 ? rules.read<std::uint8_t>() : 0;
  if ((rule & 0xc0) == 0x40) { // DW_CFA_advance_loc
    return rule & 0x3fU;
  }
  return rule <= 4 ? size : 0; // DW_CFA_nop or a longer advance
}

Frame read_frame(Cursor& record, const CommonEntry& common, Address place) {
  const bool relative = (common.encoding & 0x70) == 0x10;
  Frame frame{.has_personality = common.has_personality};
  frame.address = read_encoded(record, common.encoding) + (relative ? place : 0);
  frame.size = read_encoded(record, common.encoding);
  if (common.augmented) {
    record.take(record.read<std::uint8_t>());
  }
  frame.first_rule = first_rule_offset(record, frame.size);
  return frame;
}

} // namespace

std::vector<Frame> read_frames(std::string_view section, Address address) {
  std::vector<Frame> frames;
  std::map<std::size_t, CommonEntry> common_entries;
  for (Cursor cursor(section, ".eh_frame"); cursor.left() >= 4;) {
    const std::size_t start = cursor.offset();
    Cursor record(cursor.take(cursor.read<std::uint32_t>()), ".eh_frame");
    if (record.left() == 0) {
      continue;
    }
    const auto distance = record.read<std::uint32_t>();
    if (distance == 0) {
      common_entries[start] = read_common_entry(record);
      continue;
    }
    const auto common = common_entries.find(start + 4 - distance);
    if (common == common_entries.end()) {
      fail("is corrupt: a record of .eh_frame refers to no common entry");
    }
    // The record of a signal trampoline starts one byte early, inside another instruction.
    if (!common->second.signal_frame) {
      frames.push_back(read_frame(record, common->second, address + start + 8));
      frames.back().common_entry = common->first;
    }
  }
  return frames;
}

} // namespace flagcost::audit
