#include "audit/binary/elf/relocations.hpp"
#include "base/support/terminal.hpp"

#include <unordered_map>

namespace flagcost::binary {
namespace {

// Links objects in memory, just far enough that their code reads like that of a linked file.
class ObjectLinker {
public:
  explicit ObjectLinker(Binary& binary) : _binary(binary) {}

  // Gives the object's sections addresses, and records the functions that it defines.
  void place(const ElfImage& image) {
    Object& object = _objects.emplace_back(Object{&image, image.symbols(elf::SHT_SYMTAB)});
    for (const auto& section : image.sections()) {
      const bool loaded = (section.sh_flags & elf::SHF_ALLOC) != 0;
      object.addresses.push_back(loaded ? allocate(size_of(section)) : 0);
    }
    for (const auto& symbol : object.symbols) {
      if (symbol.name == "__gnu_lto_slim") {
        fail("holds gcc's link-time bytecode and no machine code; audit the linked program");
      }
      _binary.stripped = false;
      _binary.has_names = true;
      image.add_symbol(_binary, symbol, object.address_of(symbol), true);
      if (symbol.section != 0 && symbol.entry->getBinding() != elf::STB_LOCAL &&
          ElfImage::is_code(image.section(symbol.section))) {
        _globals.emplace(symbol.name, object.address_of(symbol));
      }
    }
  }

  // Adds the object's relocated code. All objects must have been placed.
  void load(std::size_t number) {
    const Object& object = _objects[number];
    const ElfImage& image = *object.image;
    auto& debug_sections = image.add_to(_binary).debug_sections;
    const std::vector<std::string_view> contents = relocated_sections(object);
    for (std::size_t index = 0; index < contents.size(); ++index) {
      const auto& section = image.section(index);
      const std::string_view name = image.name(section);
      if (ElfImage::is_code(section)) {
        _binary.sections.push_back({name, object.addresses[index], contents[index], number});
      } else if (name == ".eh_frame") {
        read_unwind_records(contents[index], object.addresses[index], _binary);
      } else if (object.addresses[index] != 0) {
        _binary.data.push_back({name, object.addresses[index], size_of(section), contents[index],
                                (section.sh_flags & elf::SHF_WRITE) != 0});
      } else if (name.starts_with(".debug_")) {
        debug_sections[name.substr(1)].bytes = contents[index];
      }
    }
    // Compressed bytes cannot be relocated.
    if (std::ranges::any_of(debug_sections,
                            [](const auto& entry) { return entry.second.compressed; })) {
      debug_sections.clear();
    }
  }

private:
  struct Object {
    const ElfImage* image = nullptr;
    std::vector<ElfImage::NamedSymbol> symbols;
    std::vector<Address> addresses; // one for each of its sections

    Address address_of(const ElfImage::NamedSymbol& symbol) const {
      image->section(symbol.section); // throws if there is none
      return addresses[symbol.section] + symbol.entry->st_value;
    }
  };

  // A section of zeros takes no room in the file, so its size could be anything.
  static std::uint64_t size_of(const ElfImage::Section& section) {
    constexpr std::uint64_t most_zeros = 1 << 16;
    return section.sh_type == elf::SHT_NOBITS ? std::min<std::uint64_t>(section.sh_size, most_zeros)
                                              : section.sh_size;
  }

  Address allocate(std::uint64_t size) {
    return std::exchange(_next, llvm::alignTo(_next + size + 1, 16));
  }

  Address resolve(const Object& object, std::size_t index) {
    if (index >= object.symbols.size()) {
      fail("is corrupt: a relocation refers to symbol {} of {}", index, object.symbols.size());
    }
    const auto& symbol = object.symbols[index];
    if (!symbol.entry->isUndefined()) {
      return object.address_of(symbol);
    }
    const auto [global, is_new] = _globals.emplace(symbol.name, 0);
    if (is_new) {
      constexpr std::uint64_t room_for_fields = 1024; // so that none is taken for the next symbol
      global->second = allocate(room_for_fields);
      _binary.imports[global->second] = symbol.name;
    }
    return global->second;
  }

  std::vector<std::string_view> relocated_sections(const Object& object) {
    const ElfImage& image = *object.image;
    auto contents =
        transformed(image.sections(), [&](const auto& one) { return image.bytes(one); });
    std::vector<std::string*> copies(contents.size());
    for (const auto& table : image.sections()) {
      const auto relocations = relocations_in(image, table);
      if (!relocations && is_named_as_relocations(image, table)) {
        _binary.unread_relocations = "the relocations in " + printable(image.name(table));
      }
      if (!relocations || !is_needed(image, image.section(table.sh_info))) {
        continue;
      }
      std::string*& copy = copies[table.sh_info];
      copy = copy ? copy : &_binary.relocated_sections.emplace_back(contents[table.sh_info]);
      for (const Relocation& relocation : *relocations) {
        apply(object, table.sh_info, relocation, *copy);
      }
      contents[table.sh_info] = *copy;
    }
    return contents;
  }

  static bool is_needed(const ElfImage& image, const ElfImage::Section& section) {
    return (section.sh_flags & elf::SHF_COMPRESSED) == 0 &&
           ((section.sh_flags & elf::SHF_ALLOC) != 0 || image.name(section).starts_with(".debug_"));
  }

  void apply(const Object& object, std::size_t section, const Relocation& relocation,
             std::string& bytes) {
    if (!relocation.addend) {
      fail("has relocations in a form that cannot be read; audit the linked program");
    }
    const Address place = object.addresses[section] + relocation.place;
    const Address value = resolve(object, relocation.symbol) + *relocation.addend;
    const Architecture& architecture = *_binary.architecture;
    const std::uint32_t type = relocation.type;
    if (architecture.relocation_kind(type) == RelocationKind::pointer &&
        object.addresses[section] != 0 && !ElfImage::is_code(object.image->section(section))) {
      _binary.pointers.push_back({place, value});
    }
    const std::size_t offset = std::min<std::size_t>(relocation.place, bytes.size());
    if (!architecture.relocate(type, place, value, std::span(bytes).subspan(offset))) {
      fail("is corrupt: a relocation lies outside its section");
    }
  }

  Binary& _binary;
  std::vector<Object> _objects;
  std::unordered_map<std::string_view, Address> _globals{{"_GLOBAL_OFFSET_TABLE_", 0}};
  // The first address fits a 32-bit immediate, and is unlike the constants that programs use.
  Address _next = 0x1357'9bd0;
};

} // namespace

void link_objects(const std::vector<ElfImage>& objects, Binary& binary) {
  binary.fixed_addresses = true;
  ObjectLinker linker(binary);
  for (const auto& object : objects) {
    linker.place(object);
  }
  for (std::size_t number = 0; number < objects.size(); ++number) {
    linker.load(number);
  }
}

} // namespace flagcost::binary
