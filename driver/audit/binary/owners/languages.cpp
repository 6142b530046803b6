#include "audit/binary/owners/owners.hpp"

namespace flagcost::binary {
namespace {

bool comes_from_assembly(const Symbol& symbol) {
  return symbol.file.ends_with(".s") || symbol.file.ends_with(".S") ||
         symbol.file.ends_with(".asm");
}

Language language_by_records(const Function& function, const Binary& binary) {
  const auto go = std::ranges::upper_bound(binary.go_code, function.address, {}, &Range::end);
  if (go != binary.go_code.end() && go->holds(function.address)) {
    return Language::go;
  }
  if (function.unit && function.unit->language != Language::unknown) {
    return function.unit->language;
  }
  return !function.name.empty() &&
                 std::ranges::any_of(binary.symbols_at(function.address), comes_from_assembly)
             ? Language::assembly
             : function.language;
}

// Its objects lie together, and have a few local functions, which a stripped file does not name.
void mark_cgo_runtime(Binary& binary) {
  constexpr std::ptrdiff_t longest_gap = 4;
  Function* previous = nullptr;
  for (Function& function : binary.functions) {
    if (function.language == Language::go || !names_cgo_runtime(function.name)) {
      continue;
    }
    const bool is_near = previous && &function - previous <= longest_gap;
    for (Function& one : std::span(is_near ? previous : &function, &function + 1)) {
      const bool is_local = std::ranges::all_of(binary.symbols_at(one.address), &Symbol::local);
      one.owner = one.language != Language::go && (is_local || &one == &function) ? Owner::runtime
                                                                                  : one.owner;
    }
    previous = &function;
  }
}

} // namespace

void find_languages(Binary& binary) {
  const auto reader = binary.architecture->make_reader(binary);
  for (Function& function : binary.functions) {
    function.language = language_by_records(function, binary);
    // No compiler leaves bytes that are no instructions, and no record or name for them. They are
    // the tables that assembly keeps amid its code.
    if (function.size_is_inferred && function.language == Language::unknown &&
        !binary.unwind_records.empty() && reader->read(function).undecoded_bytes > 0) {
      function.language = Language::assembly;
      function.may_be_data = true;
    }
  }
  // The first bytes of such a table may happen to be instructions.
  constexpr Address longest_chance = 64;
  for (Function* table = nullptr; Function & function : std::views::reverse(binary.functions)) {
    table = function.may_be_data ? &function : table;
    function.may_be_data |= table && function.size_is_inferred && function.name.empty() &&
                            table->address - function.address < longest_chance;
  }
  if (!binary.go_code.empty()) {
    mark_cgo_runtime(binary);
  }
  if (binary.has_rust_code) {
    mark_rust_code(binary, *reader);
  }
}

} // namespace flagcost::binary
