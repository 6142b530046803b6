#include "binary/owners/owners.hpp"

namespace flagcost::binary {
namespace {

Function& add_function(Binary& binary, Address address, std::uint64_t size) {
  const auto symbols = binary.symbols_at(address);
  const std::string_view name = symbols.empty() ? "" : symbols.front().name;
  return binary.functions.emplace_back(Function{.address = address,
                                                .size = size,
                                                .name = name,
                                                .is_cold_part = contains(name, ".cold"),
                                                .is_main = name == "main"});
}

void divide_by_flow(Binary& binary, CodeReader& reader, Address start, Address end) {
  const std::string_view bytes = binary.code_at(start).substr(0, end - start);
  // Linkers fill with zeros too, which could decode as instructions.
  const std::size_t last = bytes.find_last_not_of('\0');
  for (std::size_t offset = 0; last != std::string_view::npos && offset <= last;) {
    const std::string_view rest = bytes.substr(offset);
    if (rest.starts_with(std::string_view("\0\0", 2))) {
      offset += rest.find_first_not_of('\0');
    } else if (const std::size_t padding = reader.padding_size(rest, start + offset); padding > 0) {
      offset += padding;
    } else {
      Function& function =
          add_function(binary, start + offset, reader.function_size(rest, start + offset));
      function.size_is_inferred = true;
      offset += function.size;
    }
  }
}

void divide_by_symbols(Binary& binary, CodeReader& reader, Address start, Address end) {
  for (auto symbol = std::ranges::lower_bound(binary.symbols, start, {}, &Symbol::address);
       symbol != binary.symbols.end() && symbol->address < end; ++symbol) {
    if (symbol->address < start) {
      continue;
    }
    divide_by_flow(binary, reader, start, symbol->address);
    start = symbol->address;
    if (symbol->size > 0) {
      start = add_function(binary, start, std::min(symbol->size, end - start)).end();
    }
  }
  divide_by_flow(binary, reader, start, end);
}

void divide_by_unwind_records(Binary& binary, CodeReader& reader,
                              std::span<const UnwindRecord> records, Address start, Address end) {
  for (auto record = std::ranges::lower_bound(records, start, {}, &UnwindRecord::address);
       record != records.end() && record->address < end; ++record) {
    if (record->address < start || record->size == 0 || record->size > end - record->address) {
      continue;
    }
    divide_by_symbols(binary, reader, start, record->address);
    Function& function = add_function(binary, record->address, record->size);
    function.has_unwind_record = true;
    // A cold part starts with a stack frame in place, at most after a nop.
    const std::size_t nop = reader.padding_size(binary.code_at(record->address), record->address);
    function.is_cold_part |= record->first_rule == 0 || record->first_rule == nop;
    start = record->address + record->size;
  }
  divide_by_symbols(binary, reader, start, end);
}

} // namespace

// Unwind records come first, so that a stripped file has the same functions. Symbols divide the
// rest, and the flow of its instructions divides what is left. A PLT section is one function.
void find_functions(Binary& binary) {
  const auto reader = binary.architecture->make_reader(binary);
  std::vector<UnwindRecord> records = binary.unwind_records;
  std::ranges::sort(records, {}, [](const auto& one) { return std::pair(one.address, one.size); });
  for (const CodeSection& section : binary.sections) {
    if (section.is_plt()) {
      binary.functions.push_back({section.address, section.bytes.size(), section.name, Owner::plt});
    } else {
      divide_by_unwind_records(binary, *reader, records, section.address, section.end());
    }
  }
  if (binary.is_linked()) {
    assign_owners(binary, *reader);
  }
}

} // namespace flagcost::binary
