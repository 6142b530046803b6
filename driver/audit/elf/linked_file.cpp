#include "audit/elf/cursor.hpp"
#include "audit/elf/eh_frame.hpp"
#include "audit/elf/image.hpp"

#include <algorithm>

namespace flagcost::audit {
namespace {

namespace elf = llvm::ELF;

// Reads an executable or a shared library.
class LinkedReader {
public:
  LinkedReader(const Image& image, Binary& binary) : _image(image), _binary(binary) {}

  void read() {
    _image.describe(_binary).executable_stack = true;
    _binary.entry = _image.file().getHeader().e_entry;
    _binary.fixed_addresses = _image.file().getHeader().e_type == elf::ET_EXEC;
    read_segments();
    read_code();
    for (const auto& section : _image.sections()) {
      if (section.sh_type == elf::SHT_DYNAMIC) {
        read_dynamic(section);
      }
    }
    const bool runs = _binary.fixed_addresses || _marked_pie ||
                      (!_binary.interpreter.empty() && _binary.soname.empty());
    _binary.kind = runs ? FileKind::executable : FileKind::shared_library;
    read_symbols();
    for (const auto& section : _image.sections()) {
      read_data(section);
    }
    find_constructors();
  }

private:
  void read_segments() {
    const std::string_view content(reinterpret_cast<const char*>(_image.file().base()),
                                   _image.file().getBufSize());
    const auto segments = checked(_image.file().program_headers());
    for (const auto& segment : segments) {
      if (segment.p_filesz > 0 && (segment.p_offset > content.size() ||
                                   segment.p_filesz > content.size() - segment.p_offset)) {
        fail("is truncated or corrupt: a segment ends after the file");
      }
      if (segment.p_type == elf::PT_INTERP && segment.p_filesz > 0) {
        const std::string_view path = content.substr(segment.p_offset, segment.p_filesz);
        _binary.interpreter = path.substr(0, path.find('\0'));
      } else if (segment.p_type == elf::PT_GNU_RELRO) {
        _binary.relro = true;
      } else if (segment.p_type == elf::PT_GNU_STACK) {
        _binary.units.back().executable_stack = (segment.p_flags & elf::PF_X) != 0;
      } else if (segment.p_type == elf::PT_TLS) {
        _tls_size = llvm::alignTo(segment.p_memsz, std::max<std::uint64_t>(segment.p_align, 1));
      } else if (segment.p_type == elf::PT_LOAD && (segment.p_flags & elf::PF_X) != 0) {
        _code_segments.push_back(&segment);
      }
    }
  }

  // The loader reads segments and the audit reads sections, so they must show the same bytes.
  bool is_loaded(const Image::Section& section) const {
    return std::ranges::any_of(_code_segments, [&](const auto* segment) {
      const std::uint64_t offset = section.sh_addr - segment->p_vaddr;
      return offset < segment->p_filesz && section.sh_size <= segment->p_filesz - offset &&
             section.sh_offset == segment->p_offset + offset;
    });
  }

  void read_code() {
    for (const auto& section : _image.sections()) {
      if (!Image::is_code(section)) {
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
    if (!_binary.interpreter.empty() && _binary.entry != 0 && !_binary.section_at(_binary.entry)) {
      fail("is corrupt: its entry point lies in no code section");
    }
  }

  void read_dynamic(const Image::Section& section) {
    const std::string_view strings = _image.bytes(_image.section(section.sh_link));
    const auto string_at = [&](std::uint64_t offset) {
      Cursor cursor(strings, "the dynamic string table");
      cursor.take(offset);
      return std::string(cursor.read_string().substr(0, 4096));
    };
    for (Cursor cursor(_image.bytes(section), ".dynamic"); cursor.left() > 0;) {
      const auto tag = cursor.read<std::uint64_t>();
      const auto value = cursor.read<std::uint64_t>();
      if (tag == elf::DT_NULL) {
        break;
      }
      if (tag == elf::DT_NEEDED) {
        _binary.needed.push_back(string_at(value));
      } else if (tag == elf::DT_SONAME) {
        _binary.soname = string_at(value);
      } else if (tag == elf::DT_INIT || tag == elf::DT_FINI) {
        add_pointer(section.sh_addr + cursor.offset() - 8, value);
      }
      _marked_pie |= tag == elf::DT_FLAGS_1 && (value & elf::DF_1_PIE) != 0;
      _binary.bind_now |= tag == elf::DT_BIND_NOW ||
                          (tag == elf::DT_FLAGS && (value & elf::DF_BIND_NOW) != 0) ||
                          (tag == elf::DT_FLAGS_1 && (value & elf::DF_1_NOW) != 0);
    }
  }

  void read_symbols() {
    const auto add = [&](const Image::NamedSymbol& symbol, bool dynamic) {
      _image.add_symbol(_binary, symbol, symbol.entry->st_value, dynamic);
      if (symbol.entry->getType() == elf::STT_GNU_IFUNC) {
        _resolvers.emplace(symbol.entry->st_value, symbol.name);
      } else if (symbol.entry->getType() == elf::STT_TLS && symbol.section != 0 &&
                 _binary.kind == FileKind::executable) {
        _binary.tls[symbol.name] = static_cast<std::int64_t>(symbol.entry->st_value - _tls_size);
      }
    };
    for (const auto& symbol : _image.symbols(elf::SHT_SYMTAB)) {
      _binary.stripped = false;
      add(symbol, false);
    }
    _dynamic_symbols = _image.symbols(elf::SHT_DYNSYM);
    for (const auto& symbol : _dynamic_symbols) {
      add(symbol, true);
    }
  }

  void read_data(const Image::Section& section) {
    if ((section.sh_flags & elf::SHF_ALLOC) == 0 || Image::is_code(section)) {
      return;
    }
    const std::string_view name = _image.name(section);
    if (name == ".eh_frame") {
      _binary.frames = read_frames(_image.bytes(section), section.sh_addr);
    } else if (section.sh_type == elf::SHT_RELA) {
      const auto relocations = checked(_image.file().relas(section));
      for (const auto& relocation : relocations) {
        read_relocation(relocation);
      }
    } else if (section.sh_type == elf::SHT_RELR) {
      for (const auto& packed : _image.file().decode_relrs(checked(_image.file().relrs(section)))) {
        add_pointer(packed.r_offset, word_at(packed.r_offset));
      }
    } else if (_binary.fixed_addresses && holds_addresses(section, name)) {
      Cursor cursor(_image.bytes(section), name);
      cursor.take(std::min<std::uint64_t>(-section.sh_addr % 8, cursor.left()));
      while (cursor.left() >= 8) {
        const Address place = section.sh_addr + cursor.offset();
        add_pointer(place, cursor.read<Address>());
      }
    }
  }

  static bool holds_addresses(const Image::Section& section, std::string_view name) {
    return section.sh_type == elf::SHT_INIT_ARRAY || section.sh_type == elf::SHT_FINI_ARRAY ||
           (section.sh_type == elf::SHT_PROGBITS && name != ".got.plt" && name != ".eh_frame_hdr");
  }

  void read_relocation(const Image::File::Elf_Rela& relocation) {
    const std::uint32_t type = relocation.getType(false);
    const std::uint32_t index = relocation.getSymbol(false);
    const auto addend = static_cast<Address>(std::int64_t{relocation.r_addend});
    if (type == elf::R_X86_64_RELATIVE || type == elf::R_X86_64_IRELATIVE) {
      add_pointer(relocation.r_offset, addend);
      const auto resolver = _resolvers.find(addend);
      if (type == elf::R_X86_64_IRELATIVE && resolver != _resolvers.end()) {
        _binary.imports[relocation.r_offset] = resolver->second;
      }
    } else if (index != 0 && (type == elf::R_X86_64_JUMP_SLOT || type == elf::R_X86_64_GLOB_DAT ||
                              type == elf::R_X86_64_TPOFF64)) {
      if (index >= _dynamic_symbols.size()) {
        fail("is corrupt: a relocation refers to symbol {} of {}", index, _dynamic_symbols.size());
      }
      _binary.imports[relocation.r_offset] = _dynamic_symbols[index].name;
    }
  }

  Address word_at(Address place) const {
    for (const auto& section : _image.sections()) {
      if ((section.sh_flags & elf::SHF_ALLOC) != 0 && section.sh_type != elf::SHT_NOBITS &&
          place - section.sh_addr < section.sh_size) {
        Cursor cursor(_image.bytes(section), "a relocated section");
        cursor.take(place - section.sh_addr);
        return cursor.read<Address>();
      }
    }
    return 0;
  }

  void add_pointer(Address place, Address target) {
    if (_binary.section_at(target)) {
      _binary.pointers.push_back({place, target});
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

  const Image& _image;
  Binary& _binary;
  std::vector<const Image::File::Elf_Phdr*> _code_segments;
  std::vector<Image::NamedSymbol> _dynamic_symbols;
  std::map<Address, std::string_view> _resolvers;
  std::uint64_t _tls_size = 0;
  bool _marked_pie = false;
};

} // namespace

void read_linked_file(const Image& image, Binary& binary) {
  LinkedReader(image, binary).read();
}

} // namespace flagcost::audit
