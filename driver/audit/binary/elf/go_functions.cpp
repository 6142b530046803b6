#include "audit/binary/elf/image.hpp"

// Go's runtime needs a table of all its functions, so even a stripped file has one. This reads the
// form that it has had since Go 1.18.
namespace flagcost::binary {
namespace {

using llvm::support::endian::read32le;
using llvm::support::endian::read64le;

class GoTable {
public:
  // The bytes reach from its header to the end of the section.
  explicit GoTable(std::string_view bytes) : _bytes(bytes) {}

  static constexpr std::size_t header_size = 72;

  std::uint64_t count() const { return read64le(&_bytes[8]); }
  bool is_sound() const { return count() > 0 && count() < part(64).size() / 8; }
  // The offset of a function in Go's code. The one after the last gives the end.
  std::uint64_t offset_of(std::size_t index) const { return number_in(part(64), 8 * index); }

  std::string_view name_of(std::size_t index) const {
    const std::uint64_t record = number_in(part(64), 8 * index + 4);
    const std::string_view names = part(32);
    const std::string_view rest =
        names.substr(std::min<std::size_t>(number_in(part(64), record + 4), names.size()), 4096);
    return rest.substr(0, rest.find('\0'));
  }

private:
  // The header gives the offset of the names in its word at 32, and that of the functions at 64.
  std::string_view part(std::size_t field) const {
    return _bytes.substr(std::min<std::uint64_t>(read64le(&_bytes[field]), _bytes.size()));
  }

  static std::uint64_t number_in(std::string_view bytes, std::size_t offset) {
    return offset + 4 <= bytes.size() ? read32le(&bytes[offset]) : 0;
  }

  std::string_view _bytes;
};

// The runtime's record of the module has the number of the table's entries, and three words later
// the address of the first function. Newer tables do not hold that address themselves.
std::optional<Address> start_of_code(const GoTable& table, const Binary& binary) {
  for (const Pointer& pointer : binary.pointers) {
    const std::string_view before = binary.data_at(pointer.place - 3 * sizeof(Address));
    const Address start = pointer.target - table.offset_of(0);
    if (before.size() >= sizeof(Address) && read64le(before.data()) == table.count() + 1 &&
        binary.section_at(start + table.offset_of(table.count()) - 1)) {
      return start;
    }
  }
  return std::nullopt;
}

void add_functions(const GoTable& table, Address start, Binary& binary) {
  for (std::size_t index = 0; index < table.count(); ++index) {
    const Range code{start + table.offset_of(index), start + table.offset_of(index + 1)};
    const Address earlier_end = binary.go_code.empty() ? 0 : binary.go_code.back().end;
    if (code.start >= earlier_end && code.start < code.end && binary.section_at(code.start)) {
      binary.go_code.push_back(code);
      if (!binary.has_names) {
        binary.symbols.push_back({.name = table.name_of(index),
                                  .address = code.start,
                                  .size = code.end - code.start,
                                  .local = true});
      }
    }
  }
}

} // namespace

// The system's linker may merge the table into other data, so it is known by its first bytes: a
// version, the size of an instruction, and that of a pointer.
void read_go_functions(Binary& binary) {
  using namespace std::string_view_literals;
  constexpr std::string_view magic = "\xff\xff\xff\0\0"sv;
  if (binary.linked_by != Language::go || binary.sections.empty()) {
    return;
  }
  for (const DataSection& section : binary.data) {
    const std::string_view bytes = section.bytes;
    for (std::size_t at = 0; (at = bytes.find(magic, at + 1)) != std::string_view::npos;) {
      const std::string_view header = bytes.substr(at - 1);
      if (header.size() < GoTable::header_size || (header[0] != '\xf0' && header[0] != '\xf1') ||
          header[7] != sizeof(Address) || !GoTable(header).is_sound()) {
        continue;
      }
      if (const auto start = start_of_code(GoTable(header), binary)) {
        add_functions(GoTable(header), *start, binary);
        return;
      }
    }
  }
}

} // namespace flagcost::binary
