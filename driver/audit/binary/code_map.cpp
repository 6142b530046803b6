#include "audit/binary/code_map.hpp"

#include "audit/binary/architecture.hpp"

#include <set>

namespace flagcost::binary {

CodeMap::CodeMap(const fs::path& program)
    : _name(program.filename()), _binary(read_binary(program)),
      _reader(_binary.architecture->make_reader(_binary)) {
  find_functions(_binary);
  if (_binary.has_rust_code) {
    find_languages(_binary);
  }
}

std::optional<Address> CodeMap::address_of(std::uint64_t offset) const {
  for (const CodeSection& section : _binary.sections) {
    const auto start = static_cast<std::uint64_t>(section.bytes.data() - _binary.content.data());
    if (offset - start < section.bytes.size()) {
      return section.address + (offset - start);
    }
  }
  return std::nullopt;
}

const CodeMap::Routine* CodeMap::routine_at(Address address) const {
  const Function* function = _binary.function_at(address);
  if (!function) {
    return nullptr;
  }
  const auto [entry, is_new] = _routines.try_emplace(function->address);
  if (is_new) {
    entry->second = {.name = function->name.empty()
                                 ? fmt::format("{}+{:#x}", _name, function->address)
                                 : plain_name(function->name),
                     .address = function->address,
                     .is_plt = function->owner == Owner::plt,
                     .is_rust = function->language == Language::rust,
                     .is_of_rust_library = function->is_of_rust_library()};
    _reader->describe(*function, entry->second);
  }
  return &entry->second;
}

const CodeMap::Branch* CodeMap::call_before(Address address) const {
  const Routine* routine = routine_at(address - 1);
  if (!routine || routine->is_thunk || routine->is_plt) {
    return nullptr;
  }
  const Branch* found = find_sorted(routine->branches, address, &Branch::end);
  const bool is_call = found && found->kind != Branch::Kind::indirect_jump &&
                       found->kind != Branch::Kind::thunk_return;
  return is_call ? found : nullptr;
}

std::vector<const CodeMap::Routine*> CodeMap::own_routines() const {
  std::vector<const Routine*> own;
  for (const Function& function : _binary.functions) {
    const Routine* routine =
        function.owner == Owner::program ? routine_at(function.address) : nullptr;
    if (routine && !routine->is_thunk) {
      own.push_back(routine);
    }
  }
  return own;
}

Strings CodeMap::names() const {
  Strings all;
  std::set<std::pair<Address, std::string>> seen; // a symbol may be in two tables
  for (const Symbol& symbol : _binary.symbols) {
    const std::string_view suffix =
        symbol.name.substr(std::min(symbol.name.find('.', 1), symbol.name.size()));
    // Link-time optimisation renames local functions.
    const bool is_whole =
        suffix.empty() || suffix.starts_with(".lto_priv.") || suffix.starts_with(".llvm.");
    if (is_whole && seen.emplace(symbol.address, plain_name(symbol.name)).second) {
      all.push_back(plain_name(symbol.name));
    }
  }
  return all;
}

std::string plain_name(std::string_view symbol) {
  // Rust's older names have dots within them.
  const std::size_t end =
      language_of(symbol) == Language::rust ? symbol.find(".llvm.") : symbol.find('.', 1);
  return demangled(symbol.substr(0, end));
}

} // namespace flagcost::binary
