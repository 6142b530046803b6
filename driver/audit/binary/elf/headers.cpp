#include "audit/binary/elf/image.hpp"

// What the headers of an ELF image say about how it is loaded. This is the same on every
// architecture.
namespace flagcost::binary {
namespace {

template <typename Format>
class HeaderReader {
public:
  HeaderReader(std::string_view content, Binary& binary)
      : _content(content), _file(checked(File::create(content))), _binary(binary),
        _sections(checked(_file.sections())) {}

  void read() {
    if (_sections.empty()) {
      fail("has no section headers, so its code cannot be told from its data");
    }
    const auto& header = _file.getHeader();
    if (!_binary.architecture) {
      _binary.architecture_name = header.e_machine == elf::EM_386
                                      ? "i386"
                                      : elf::convertEMachineToArchName(header.e_machine);
    }
    const bool is_linked = header.e_type == elf::ET_EXEC || header.e_type == elf::ET_DYN;
    if (header.e_type != elf::ET_REL && (!is_linked || _binary.kind == BinaryKind::archive)) {
      fail("{}", _binary.kind == BinaryKind::archive
                     ? "is not an object"
                     : "is an ELF file, but not an executable, shared library or object");
    }
    const llvm::StringRef names = checked(_file.getSectionStringTable(_sections));
    for (const Section& section : _sections) {
      read_section(section, checked(_file.getSectionName(section, names)));
    }
    if (!is_linked) {
      _binary.kind = std::max(_binary.kind, BinaryKind::object);
      return;
    }
    _binary.entry = header.e_entry;
    _binary.fixed_addresses = header.e_type == elf::ET_EXEC;
    read_segments();
    // Older linkers do not mark a PIE, and some libraries name an interpreter, as libc does.
    const bool runs = _binary.fixed_addresses || _marked_pie ||
                      (!_binary.interpreter.empty() && _binary.soname.empty());
    _binary.kind = runs ? BinaryKind::executable : BinaryKind::shared_library;
    find_slots();
    // Android's C library has the same name as musl's has on Debian.
    _binary.uses_musl = contains(_binary.interpreter, "ld-musl-") ||
                        std::ranges::any_of(_binary.needed, [&](const std::string& name) {
                          return name.starts_with("libc.musl-") ||
                                 (name == "libc.so" && !has_data(".note.android.ident"));
                        });
  }

private:
  using File = llvm::object::ELFFile<Format>;
  using Section = typename Format::Shdr;

  bool has_data(std::string_view name) const {
    return find_by(_binary.data, name, &DataSection::name) != nullptr;
  }

  std::string_view bytes(const Section& section) const {
    return section.sh_type == elf::SHT_NOBITS || section.sh_type == elf::SHT_NULL
               ? llvm::StringRef()
               : llvm::toStringRef(checked(_file.getSectionContents(section)));
  }

  void read_section(const Section& section, std::string_view name) {
    const auto has = [&](unsigned flag) { return (section.sh_flags & flag) != 0; };
    const bool is_loaded = has(elf::SHF_ALLOC) && section.sh_size > 0;
    if (is_loaded && has(elf::SHF_EXECINSTR) && section.sh_type == elf::SHT_NOBITS &&
        name != ".plt") { // 32-bit PowerPC has its PLT made by the loader
      fail("holds debug information without the code; audit the program itself");
    }
    if (is_loaded && !has(elf::SHF_EXECINSTR) && !has(elf::SHF_TLS)) {
      _binary.data.push_back(
          {name, section.sh_addr, section.sh_size, bytes(section), has(elf::SHF_WRITE)});
    }
    _has_plt |= is_loaded && CodeSection{name}.is_plt();
    _binary.stripped &= section.sh_type != elf::SHT_SYMTAB;
    if (section.sh_type == elf::SHT_DYNAMIC) {
      read_dynamic(section);
    } else if (name == ".note.GNU-stack") {
      _binary.images.back().executable_stack = has(elf::SHF_EXECINSTR);
    } else if (name == ".go.buildinfo") {
      _binary.linked_by = Language::go;
    } else if (name == ".comment" && contains(bytes(section), "rustc version") &&
               _binary.linked_by == Language::unknown) {
      _binary.linked_by = Language::rust;
    }
  }

  void read_segments() {
    _binary.images.back().executable_stack = true;
    for (const auto& segment : checked(_file.program_headers())) {
      if (segment.p_filesz > 0 && (segment.p_offset > _content.size() ||
                                   segment.p_filesz > _content.size() - segment.p_offset)) {
        fail("is truncated or corrupt: a segment ends after the file");
      }
      if (segment.p_type == elf::PT_INTERP && segment.p_filesz > 0) {
        const std::string_view path = _content.substr(segment.p_offset, segment.p_filesz);
        _binary.interpreter = path.substr(0, path.find('\0'));
      } else if (segment.p_type == elf::PT_GNU_RELRO) {
        // The loader protects whole pages, and not the last one if the segment ends inside it.
        constexpr std::uint64_t page_size = 4096;
        const Address start = segment.p_vaddr;
        _binary.relro = {start & -page_size, (start + segment.p_memsz) & -page_size};
      } else if (segment.p_type == elf::PT_GNU_STACK) {
        _binary.images.back().executable_stack = (segment.p_flags & elf::PF_X) != 0;
      } else if (segment.p_type == elf::PT_LOAD && (segment.p_flags & elf::PF_X) != 0) {
        _binary.has_writable_code |= (segment.p_flags & elf::PF_W) != 0;
      }
    }
  }

  void read_dynamic(const Section& section) {
    const std::string_view strings = bytes(*checked(_file.getSection(section.sh_link)));
    const auto string_at = [&](std::uint64_t offset) {
      const std::size_t end = strings.find('\0', offset);
      if (end == std::string_view::npos) {
        fail("is corrupt: a name lies outside the dynamic string table");
      }
      return std::string(strings.substr(offset, std::min<std::size_t>(end - offset, 4096)));
    };
    for (const auto& entry : entries_in<typename Format::Dyn>(bytes(section))) {
      const std::int64_t tag = entry.getTag();
      const std::uint64_t value = entry.getVal();
      if (tag == elf::DT_NULL) {
        break;
      }
      if (tag == elf::DT_NEEDED) {
        _binary.needed.push_back(string_at(value));
      } else if (tag == elf::DT_SONAME) {
        _binary.soname = string_at(value);
      } else if (tag == elf::DT_RPATH || tag == elf::DT_RUNPATH) {
        const std::string folders = string_at(value);
        const Strings entries = folders.empty() ? Strings() : split(folders, ':');
        append(_binary.library_paths, entries);
        _binary.runpath = tag == elf::DT_RUNPATH ? entries : _binary.runpath;
      } else if (Strings* libraries = further_libraries(tag)) {
        append(*libraries, split(string_at(value), ':'));
      }
      read_flags(tag, value);
    }
  }

  // The list for a tag that names libraries other than the needed ones, or null.
  Strings* further_libraries(std::int64_t tag) {
    // LLVM has no names for these two.
    constexpr std::int64_t dependency_audit = 0x6ffffefb;
    constexpr std::int64_t audit = 0x6ffffefc;
    if (tag == audit || tag == dependency_audit) {
      return &_binary.auditors;
    }
    if (tag == elf::DT_AUXILIARY) {
      return &_binary.auxiliary_filtees;
    }
    return tag == elf::DT_FILTER ? &_binary.filtees : nullptr;
  }

  void read_flags(std::int64_t tag, std::uint64_t value) {
    const auto has = [&](std::int64_t flags, std::uint64_t bit) {
      return tag == flags && (value & bit) != 0;
    };
    _marked_pie |= has(elf::DT_FLAGS_1, elf::DF_1_PIE);
    _binary.bind_now |= tag == elf::DT_BIND_NOW || has(elf::DT_FLAGS, elf::DF_BIND_NOW) ||
                        has(elf::DT_FLAGS_1, elf::DF_1_NOW);
    _binary.refuses_dlopen |= has(elf::DT_FLAGS_1, elf::DF_1_NOOPEN);
    _binary.has_text_relocations |= tag == elf::DT_TEXTREL || has(elf::DT_FLAGS, elf::DF_TEXTREL);
  }

  // The slots of the PLT come last in the GOT, whether or not they have a section of their own.
  void find_slots() {
    const DataSection* last = nullptr;
    for (const DataSection& section : _binary.data) {
      last = section.is_got() && (!last || section.name == ".got.plt") ? &section : last;
    }
    _binary.has_slots = _has_plt && last;
    _binary.has_writable_slots = _binary.has_slots && _binary.stays_writable(last->end() - 1);
  }

  std::string_view _content;
  File _file;
  Binary& _binary;
  llvm::ArrayRef<Section> _sections;
  bool _marked_pie = false;
  bool _has_plt = false;
};

} // namespace

bool is_foreign_image(std::string_view content) {
  constexpr std::size_t machine = offsetof(elf::Elf64_Ehdr, e_machine);
  return content.starts_with(elf::ElfMagic) && content.size() >= sizeof(elf::Elf64_Ehdr) &&
         (content[elf::EI_CLASS] != elf::ELFCLASS64 || content[elf::EI_DATA] != elf::ELFDATA2LSB ||
          !find_by(architectures, llvm::support::endian::read16le(&content[machine]),
                   &Architecture::elf_machine));
}

void read_headers(std::string_view content, Binary& binary) {
  using namespace llvm::object;
  const auto is = [&](unsigned width, unsigned order) {
    return getElfArchType(content) == std::pair<unsigned char, unsigned char>(width, order);
  };
  if (is(elf::ELFCLASS64, elf::ELFDATA2LSB)) {
    HeaderReader<ELF64LE>(content, binary).read();
  } else if (is(elf::ELFCLASS64, elf::ELFDATA2MSB)) {
    HeaderReader<ELF64BE>(content, binary).read();
  } else if (is(elf::ELFCLASS32, elf::ELFDATA2LSB)) {
    HeaderReader<ELF32LE>(content, binary).read();
  } else if (is(elf::ELFCLASS32, elf::ELFDATA2MSB)) {
    HeaderReader<ELF32BE>(content, binary).read();
  } else {
    fail("is corrupt: its ELF header names no known class and byte order");
  }
}

} // namespace flagcost::binary
