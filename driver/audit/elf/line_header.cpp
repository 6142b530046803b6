#include "audit/elf/line_header.hpp"

#include "audit/elf/cursor.hpp"

#include <llvm/BinaryFormat/Dwarf.h>

#include <vector>

namespace flagcost::audit {
namespace {

namespace dwarf = llvm::dwarf;

bool skip_line_field(Cursor& cursor, std::uint64_t content, std::uint64_t form,
                     std::size_t offset_size) {
  const bool is_number = content == dwarf::DW_LNCT_directory_index ||
                         content == dwarf::DW_LNCT_timestamp || content == dwarf::DW_LNCT_size;
  switch (form) {
  case dwarf::DW_FORM_string:
    cursor.read_string();
    return !is_number;
  case dwarf::DW_FORM_strp:
  case dwarf::DW_FORM_line_strp:
    cursor.take(offset_size);
    return !is_number;
  case dwarf::DW_FORM_udata:
    cursor.read_leb128();
    return is_number;
  case dwarf::DW_FORM_data1:
  case dwarf::DW_FORM_data2:
    cursor.take(form == dwarf::DW_FORM_data1 ? 1 : 2);
    return is_number;
  case dwarf::DW_FORM_data16:
    cursor.take(16);
    return content == dwarf::DW_LNCT_MD5;
  default:
    return false;
  }
}

// The list of folders or of files in DWARF 5: the fields of an entry, then the entries.
bool skip_entry_list(Cursor& cursor, std::size_t offset_size) {
  std::vector<std::pair<std::uint64_t, std::uint64_t>> fields(cursor.read<std::uint8_t>());
  for (auto& [content, form] : fields) {
    content = cursor.read_leb128();
    form = cursor.read_leb128();
  }
  for (std::uint64_t count = cursor.read_leb128(); count > 0 && !fields.empty(); --count) {
    for (const auto& [content, form] : fields) {
      if (!skip_line_field(cursor, content, form, offset_size)) {
        return false;
      }
    }
  }
  return !fields.empty();
}

} // namespace

bool has_sound_line_header(std::string_view table) {
  try {
    Cursor outer(table, "a line table");
    const auto length = outer.read<std::uint32_t>();
    const bool wide = length == dwarf::DW_LENGTH_DWARF64;
    Cursor unit(outer.take(wide ? outer.read<std::uint64_t>() : length), "a line table");
    const auto version = unit.read<std::uint16_t>();
    if (version != 5) {
      return version >= 2 && version < 5;
    }
    if (unit.read<std::uint16_t>() != 8) { // addresses of eight bytes, and no segments
      return false;
    }
    Cursor header(unit.take(wide ? unit.read<std::uint64_t>() : unit.read<std::uint32_t>()),
                  "a line table");
    header.take(5); // the parameters of the line program
    header.take(header.read<std::uint8_t>() - 1U);
    const std::size_t offset_size = wide ? 8 : 4;
    const bool has_folders = skip_entry_list(header, offset_size);
    return has_folders && skip_entry_list(header, offset_size);
  } catch (const Error&) {
    return false;
  }
}

} // namespace flagcost::audit
