#include "audit/binary/elf/relocations.hpp"
#include "base/support/terminal.hpp"

namespace flagcost::binary {
namespace {

Address word_in(std::string_view section, std::uint64_t offset) {
  if (section.size() - offset < sizeof(Address)) {
    fail("is corrupt: a relocation lies outside its section");
  }
  return llvm::support::endian::read64le(&section[offset]);
}

// Reads an executable or a shared library.
class LinkedReader {
public:
  LinkedReader(const ElfImage& image, const ElfImage& debug, Binary& binary)
      : _image(image), _debug(debug), _binary(binary) {}

  void read() {
    _image.add_to(_binary).debug_sections = _debug.debug_sections();
    read_headers(_binary.content, _binary);
    _debug.add_compilers(_binary);
    _binary.build_id = _image.build_id();
    _binary.debug_link = _image.bytes_of(".gnu_debuglink");
    // Even a stripped file has the paths by which Rust's core library reports a panic.
    _binary.has_rust_code = contains(_image.bytes_of(".rodata"), "library/core/src/");
    read_segments();
    read_code();
    for (const auto& section : _image.sections()) {
      if (section.sh_type == elf::SHT_DYNAMIC) {
        read_dynamic(section);
      }
    }
    read_symbols();
    for (const auto& section : _image.sections()) {
      read_data(section);
    }
    check_tables_were_read();
    find_constructors();
    std::ranges::sort(_binary.data_pointers, {}, &Pointer::place);
  }

private:
  void read_segments() {
    for (const auto& segment : checked(_image.file().program_headers())) {
      if (segment.p_type == elf::PT_TLS) {
        _binary.thread_block_size =
            llvm::alignTo(segment.p_memsz, std::max<std::uint64_t>(segment.p_align, 1));
      } else if (segment.p_type == elf::PT_LOAD && (segment.p_flags & elf::PF_X) != 0) {
        _code_segments.push_back(&segment);
      }
    }
  }

  // The loader reads segments and the audit reads sections, so they must show the same bytes.
  bool is_loaded(const ElfImage::Section& section) const {
    return std::ranges::any_of(_code_segments, [&](const auto* segment) {
      const std::uint64_t offset = section.sh_addr - segment->p_vaddr;
      return offset < segment->p_filesz && section.sh_size <= segment->p_filesz - offset &&
             section.sh_offset == segment->p_offset + offset;
    });
  }

  void read_code() {
    for (const auto& section : _image.sections()) {
      if (!ElfImage::is_code(section)) {
        continue;
      }
      if (!is_loaded(section) ||
          section.sh_addr >> 63 != (section.sh_addr + section.sh_size) >> 63) {
        fail("is corrupt: a code section lies outside the executable segments");
      }
      _binary.sections.push_back({_image.name(section), section.sh_addr, _image.bytes(section)});
    }
    std::ranges::sort(_binary.sections, {}, &CodeSection::address);
    const auto overlap = [](const auto& a, const auto& b) { return a.end() > b.address; };
    if (std::ranges::adjacent_find(_binary.sections, overlap) != _binary.sections.end()) {
      fail("is corrupt: its code sections overlap");
    }
    if (!_binary.sections.empty()) {
      _all_code = {_binary.sections.front().address, _binary.sections.back().end()};
    }
    if (!_binary.interpreter.empty() && _binary.entry != 0 && !_binary.section_at(_binary.entry)) {
      fail("is corrupt: its entry point lies in no code section");
    }
  }

  void read_dynamic(const ElfImage::Section& section) {
    Address place = section.sh_addr;
    const auto dynamic = entries_in<ElfImage::File::Elf_Dyn>(_image.bytes(section));
    _tables_to_apply = tables_to_apply(dynamic);
    for (const auto& entry :
         dynamic.take_while([](auto& one) { return one.getTag() != elf::DT_NULL; })) {
      place += sizeof entry;
      if (entry.getTag() == elf::DT_INIT || entry.getTag() == elf::DT_FINI) {
        add_pointer(place - sizeof(Address), entry.getVal());
      }
    }
  }

  void read_symbols() {
    const ElfImage& named = _binary.stripped ? _debug : _image;
    const auto add = [&](const ElfImage::NamedSymbol& symbol, bool dynamic) {
      (dynamic ? _image : named).add_symbol(_binary, symbol, symbol.entry->st_value, dynamic);
      if (symbol.entry->getType() == elf::STT_GNU_IFUNC) {
        _resolvers.emplace(symbol.entry->st_value, symbol.name);
      } else if (symbol.entry->getType() == elf::STT_TLS && symbol.section != 0 &&
                 _binary.kind == BinaryKind::executable) {
        _binary.thread_variables[symbol.name] = symbol.entry->st_value;
      }
    };
    for (const auto& symbol : named.symbols(elf::SHT_SYMTAB)) {
      _binary.has_names = true;
      add(symbol, false);
    }
    _dynamic_symbols = _image.symbols(elf::SHT_DYNSYM);
    for (const auto& symbol : _dynamic_symbols) {
      add(symbol, true);
    }
  }

  void read_data(const ElfImage::Section& section) {
    if ((section.sh_flags & elf::SHF_ALLOC) == 0 || ElfImage::is_code(section)) {
      return;
    }
    const std::string_view name = _image.name(section);
    const std::string_view bytes = _image.bytes(section);
    if (name == ".got.plt" || (name == ".got" && _binary.got == 0)) {
      _binary.got = section.sh_addr;
    }
    if (name == ".eh_frame") {
      read_unwind_records(bytes, section.sh_addr, _binary);
    } else if (const auto relocations = relocations_in(_image, section)) {
      _tables_read[section.sh_addr] = section.sh_size;
      for (const Relocation& relocation : *relocations) {
        read_relocation(relocation);
      }
    } else if (is_named_as_relocations(_image, section)) {
      _binary.unread_relocations = "the relocations in " + printable(name);
    } else if (_binary.fixed_addresses && holds_addresses(section, name)) {
      for (std::uint64_t offset = -section.sh_addr % 8; offset + 8 <= bytes.size(); offset += 8) {
        add_pointer(section.sh_addr + offset, word_in(bytes, offset));
      }
    }
  }

  static bool holds_addresses(const ElfImage::Section& section, std::string_view name) {
    return section.sh_type == elf::SHT_INIT_ARRAY || section.sh_type == elf::SHT_FINI_ARRAY ||
           (section.sh_type == elf::SHT_PROGBITS && name != ".got.plt" && name != ".eh_frame_hdr");
  }

  // The loader finds its tables through the dynamic section, and the audit through their sections.
  void check_tables_were_read() {
    for (Range rest : _tables_to_apply) {
      for (const auto& [start, size] : _tables_read) {
        rest.start = rest.start - start < size ? start + size : rest.start;
      }
      if (rest.start < rest.end) {
        _binary.unread_relocations = fmt::format("the relocations at {:#x}", rest.start);
      }
    }
  }

  void read_relocation(const Relocation& relocation) {
    const RelocationKind kind = _binary.architecture->relocation_kind(relocation.type);
    const Address place = relocation.place;
    const auto addend = [&] { return relocation.addend ? *relocation.addend : word_at(place); };
    if (kind == RelocationKind::unknown) {
      _binary.unread_relocations = fmt::format("the relocations of type {}", relocation.type);
    } else if (kind == RelocationKind::relative || kind == RelocationKind::resolver) {
      const Address target = addend();
      add_pointer(place, target);
      const auto resolver = _resolvers.find(target);
      if (kind == RelocationKind::resolver && resolver != _resolvers.end()) {
        _binary.imports[place] = resolver->second;
      }
    } else if (relocation.symbol != 0 && kind != RelocationKind::other) {
      if (relocation.symbol >= _dynamic_symbols.size()) {
        fail("is corrupt: a relocation refers to symbol {} of {}", relocation.symbol,
             _dynamic_symbols.size());
      }
      const ElfImage::NamedSymbol& symbol = _dynamic_symbols[relocation.symbol];
      if (kind == RelocationKind::import_slot) {
        _binary.imports[place] = symbol.name;
      } else if (symbol.section == 0) {
        _binary.imports_in_data.push_back(symbol.name);
      } else {
        add_pointer(place, symbol.entry->st_value + addend());
      }
    }
  }

  Address word_at(Address place) const {
    for (const auto& section : _image.sections()) {
      if ((section.sh_flags & elf::SHF_ALLOC) != 0 && section.sh_type != elf::SHT_NOBITS &&
          place - section.sh_addr < section.sh_size) {
        return word_in(_image.bytes(section), place - section.sh_addr);
      }
    }
    return 0;
  }

  void add_pointer(Address place, Address target) {
    // Nearly all words of data lie outside the code, which the first test finds without a search.
    if (_all_code.holds(target) && _binary.section_at(target)) {
      _binary.pointers.push_back({place, target});
    } else if (_binary.has_rust_code && target != 0) {
      _binary.data_pointers.push_back({place, target});
    }
  }

  void find_constructors() {
    for (const auto& section : _image.sections()) {
      if (section.sh_type != elf::SHT_INIT_ARRAY && section.sh_type != elf::SHT_FINI_ARRAY) {
        continue;
      }
      auto& list =
          section.sh_type == elf::SHT_INIT_ARRAY ? _binary.initializers : _binary.finalizers;
      list.clear();
      for (const Pointer& pointer : _binary.pointers) {
        if (pointer.place - section.sh_addr < section.sh_size) {
          list.push_back(pointer.target);
        }
      }
      std::ranges::sort(list);
    }
  }

  const ElfImage& _image;
  const ElfImage& _debug;
  Binary& _binary;
  std::vector<const ElfImage::File::Elf_Phdr*> _code_segments;
  std::vector<ElfImage::NamedSymbol> _dynamic_symbols;
  std::map<Address, std::string_view> _resolvers;
  std::vector<Range> _tables_to_apply;
  std::map<Address, std::uint64_t> _tables_read; // with their sizes
  Range _all_code;
};

} // namespace

void read_linked_file(const ElfImage& image, const ElfImage& debug, Binary& binary) {
  LinkedReader(image, debug, binary).read();
}

} // namespace flagcost::binary
