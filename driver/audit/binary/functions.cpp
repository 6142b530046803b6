#include "audit/binary/owners/owners.hpp"

namespace flagcost::binary {
namespace {

Function& add_function(Binary& binary, Address address, std::uint64_t size) {
  const auto symbols = binary.symbols_at(address);
  const std::string_view name = symbols.empty() ? "" : symbols.front().name;
  return binary.functions.emplace_back(Function{.address = address,
                                                .size = size,
                                                .name = name,
                                                .language = language_of(name),
                                                .is_cold_part = contains(name, ".cold"),
                                                .is_main = name == "main"});
}

// Code must end in a branch or a return. A few nameless bytes after a function that have neither
// were put there to fill the gap.
bool is_filler(const Binary& binary, CodeReader& reader, std::string_view bytes, Address address) {
  constexpr std::size_t widest_alignment = 64;
  return bytes.size() < widest_alignment && binary.symbols_at(address).empty() &&
         !binary.functions.empty() &&
         binary.section_at(binary.functions.back().address) == binary.section_at(address) &&
         !reader.has_transfer(bytes, address);
}

void divide_by_flow(Binary& binary, CodeReader& reader, Address start, Address end) {
  std::string_view bytes = start < end ? binary.code_at(start).substr(0, end - start) : "";
  while (!bytes.empty()) {
    const auto variable = binary.variables_in_code.lower_bound(start);
    const Range data = variable == binary.variables_in_code.end()
                           ? Range{end, end}
                           : Range{variable->first, variable->second};
    const std::string_view code = bytes.substr(0, data.start - start);
    std::size_t size =
        code.empty() ? std::min(data.end - start, bytes.size()) : reader.padding_size(code, start);
    if (size == 0 && is_filler(binary, reader, code, start)) {
      size = code.size();
    }
    if (size == 0) {
      size = reader.function_size(code, start);
      add_function(binary, start, size).size_is_inferred = true;
    }
    bytes.remove_prefix(size);
    start += size;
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

// Nearly every call is looked up, and a search of all functions would mostly wait for memory.
void index_functions(Binary& binary) {
  const std::vector<Function>& functions = binary.functions;
  if (functions.empty()) {
    return;
  }
  const Address first = functions.front().address;
  const Address length = functions.back().end() - first;
  while (length >> binary.stretch_bits > functions.size()) {
    ++binary.stretch_bits;
  }
  for (std::uint32_t index = 0; index < functions.size(); ++index) {
    binary.function_by_stretch.resize(((functions[index].end() - first) >> binary.stretch_bits) + 1,
                                      index);
  }
  binary.function_by_stretch.push_back(static_cast<std::uint32_t>(functions.size() - 1));
}

// A canary whose guard is a global variable is known by the function that reports its failure. In a
// stripped static file, that is known by its message.
void name_canary_handler(Binary& binary, CodeReader& reader) {
  constexpr std::uint64_t longest_handler = 32;
  for (Function& function : binary.functions) {
    if (binary.is_static() && !binary.has_names && function.size <= longest_handler &&
        std::ranges::any_of(reader.addresses_used_by(function), [&](const AddressUse& use) {
          return binary.text_at(use.address) == "stack smashing detected";
        })) {
      function.name = "__stack_chk_fail";
    }
  }
}

// A static file has no imports, but its code may still take the address of a function from the GOT.
void name_filled_slots(Binary& binary, CodeReader& reader) {
  for (const Pointer& pointer : binary.pointers) {
    const DataSection* section = binary.data_section_at(pointer.place);
    if (section && section->is_got()) {
      if (const std::string_view name = reader.library_function_at(pointer.target); !name.empty()) {
        binary.imports.emplace(pointer.place, name);
      }
    }
  }
}

// Where no relocation proves a pointer, it may be a mere number. Labels come in tables, so it then
// counts only near another one into the same function.
void find_labels(Binary& binary) {
  constexpr Address longest_entry = 128;
  const bool are_proven = !binary.fixed_addresses || !binary.is_linked();
  const Pointer* previous = nullptr;
  for (const Pointer& pointer : binary.pointers) {
    const Function* function = binary.function_at(pointer.target);
    if (!function || function->address == pointer.target || function->owner == Owner::plt) {
      continue;
    }
    if (are_proven) {
      binary.labels.push_back(pointer.target);
    } else if (previous && pointer.place - previous->place <= longest_entry &&
               binary.function_at(previous->target) == function) {
      binary.labels.insert(binary.labels.end(), {previous->target, pointer.target});
    }
    previous = &pointer;
  }
  std::ranges::stable_sort(binary.labels);
  binary.labels.erase(std::ranges::unique(binary.labels).begin(), binary.labels.end());
}

} // namespace

// Unwind records come first, so that a stripped file has the same functions. Symbols divide the
// rest, and the flow of its instructions divides what is left. A PLT section is one function.
void find_functions(Binary& binary) {
  const auto reader = binary.architecture->make_reader(binary);
  std::vector<UnwindRecord> records = binary.unwind_records;
  // They are in long sorted runs already, which a merge sort is quick on.
  std::ranges::stable_sort(records, {},
                           [](const auto& one) { return std::pair(one.address, one.size); });
  binary.functions.reserve(records.size());
  for (const CodeSection& section : binary.sections) {
    if (section.is_plt()) {
      binary.functions.push_back({.address = section.address,
                                  .size = section.bytes.size(),
                                  .name = section.name,
                                  .owner = Owner::plt});
    } else {
      divide_by_unwind_records(binary, *reader, records, section.address, section.end());
    }
  }
  index_functions(binary);
  if (binary.is_kernel) {
    mark_boot_code(binary, *reader);
  } else if (binary.is_linked()) {
    name_canary_handler(binary, *reader);
    assign_owners(binary, *reader);
    // The first reader remembers names from before the owners were known.
    name_filled_slots(binary, *binary.architecture->make_reader(binary));
  }
  find_labels(binary);
}

} // namespace flagcost::binary
