#include "audit/binary/elf/image.hpp"

#include <llvm/DebugInfo/DWARF/DWARFDataExtractor.h>

// This reads only the head of each record. LLVM's DWARFDebugFrame also stores all the rules, which
// for gcc's cc1plus adds 148 MB to the audit's memory, and a sixth to its CPU time.
namespace flagcost::binary {
namespace {

// What a common information entry says about the records that build on it.
struct CommonEntry {
  std::uint64_t code_alignment = 1;
  std::uint8_t encoding = llvm::dwarf::DW_EH_PE_absptr;
  bool augmented = false;
  bool signal_frame = false;
  bool has_personality = false;
};

void require_sound(bool condition) {
  if (!condition) {
    fail("is corrupt: .eh_frame has a damaged record");
  }
}

// Reads the fields of one entry. Its offsets count from the start of the section, which is at
// `address`.
struct EntryReader {
  llvm::DWARFDataExtractor data;
  std::uint64_t offset = 0;
  Address address = 0;

  std::uint8_t byte() {
    require_sound(data.isValidOffset(offset));
    return data.getU8(&offset);
  }

  std::uint64_t number(std::uint8_t encoding = llvm::dwarf::DW_EH_PE_uleb128) {
    const std::uint64_t start = offset;
    const auto value = data.getEncodedPointer(&offset, encoding, address + start);
    require_sound(value && offset > start);
    return *value;
  }
};

CommonEntry read_common_entry(EntryReader& entry) {
  entry.byte(); // the version
  const std::string_view augmentation = entry.data.getCStrRef(&entry.offset);
  CommonEntry common{.code_alignment = entry.number(), .augmented = augmentation.starts_with('z')};
  // Skip the data alignment, the return register and the length of what follows.
  for (int field = 0; field < 3 && common.augmented; ++field) {
    entry.number();
  }
  for (const char letter : common.augmented ? augmentation : "") {
    if (letter == 'R') {
      common.encoding = entry.byte();
    } else if (letter == 'P') {
      common.has_personality = true;
      entry.number(entry.byte());
    } else if (letter == 'L') {
      entry.byte();
    } else if (letter == 'S') {
      common.signal_frame = true;
    }
  }
  return common;
}

UnwindRecord read_unwind_record(EntryReader& entry, const CommonEntry& common) {
  UnwindRecord record{.address = entry.number(common.encoding),
                      .size = entry.number(common.encoding & 0x0f),
                      .has_personality = common.has_personality};
  const std::uint8_t augmentation_size = common.augmented ? entry.byte() : 0;
  require_sound(augmentation_size <= entry.data.size() - entry.offset);
  entry.offset += augmentation_size;
  if (const std::uint8_t rule = entry.data.getU8(&entry.offset);
      (rule & 0xc0) == llvm::dwarf::DW_CFA_advance_loc) {
    record.first_rule = (rule & 0x3fU) * common.code_alignment;
  } else if (rule <= llvm::dwarf::DW_CFA_advance_loc4) {
    record.first_rule = record.size; // there is no rule, or it is far from the start
  }
  return record;
}

} // namespace

void read_unwind_records(std::string_view eh_frame, Address address, Binary& binary) {
  const llvm::DWARFDataExtractor section(eh_frame, true, sizeof(Address));
  std::map<std::uint64_t, CommonEntry> common_entries;
  for (std::uint64_t start = 0, end = 0; start + 4 <= eh_frame.size(); start = end) {
    const std::uint32_t length = section.getU32(&end);
    end += length;
    require_sound(end <= eh_frame.size());
    if (length == 0) {
      continue; // it ends the list of one object
    }
    EntryReader entry{{section, end}, start + 4, address};
    const std::uint64_t distance = entry.number(llvm::dwarf::DW_EH_PE_udata4);
    if (distance == 0) {
      common_entries[start] = read_common_entry(entry);
      continue;
    }
    const auto common = common_entries.find(start + 4 - distance);
    require_sound(common != common_entries.end());
    // The record of a signal trampoline starts one byte early, inside another instruction.
    if (!common->second.signal_frame) {
      binary.unwind_records.push_back(read_unwind_record(entry, common->second));
      binary.unwind_records.back().common_entry = common->first;
    }
  }
}

} // namespace flagcost::binary
