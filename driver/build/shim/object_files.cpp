#include "build/shim/object_files.hpp"

#include "base/support/hash.hpp"

#include <ar.h>

#include <charconv>

namespace flagcost::shim {
namespace {

std::string_view part_of(std::string_view bytes, std::size_t offset,
                         std::size_t size = std::string_view::npos) {
  return bytes.substr(std::min(offset, bytes.size()), size);
}

// What lies past the end reads as zeros.
template <typename Record>
Record record_at(std::string_view bytes, std::size_t offset) {
  Record record{};
  part_of(bytes, offset).copy(reinterpret_cast<char*>(&record), sizeof record);
  return record;
}

std::string_view text_at(std::string_view table, std::size_t offset) {
  const std::string_view rest = part_of(table, offset);
  return rest.substr(0, rest.find('\0'));
}

} // namespace

std::vector<ElfSection> sections_of(std::string_view file) {
  const auto elf = record_at<Elf64_Ehdr>(file, 0);
  if (!file.starts_with(ELFMAG "\2\1") || elf.e_machine != EM_X86_64 || elf.e_shoff == 0) {
    return {};
  }
  // Numbers that do not fit into the file's header are in that of the first section.
  const std::string_view table = part_of(file, elf.e_shoff);
  const auto first = record_at<Elf64_Shdr>(table, 0);
  const std::size_t count = elf.e_shnum == 0 ? first.sh_size : elf.e_shnum;
  const std::size_t names = elf.e_shstrndx == SHN_XINDEX ? first.sh_link : elf.e_shstrndx;
  if (count > table.size() / sizeof first || names >= count) {
    return {};
  }
  std::vector<ElfSection> sections;
  for (std::size_t at = 0; at < count * sizeof first; at += sizeof first) {
    const auto header = record_at<Elf64_Shdr>(table, at);
    sections.push_back(
        {{},
         header,
         &table[at],
         part_of(file, header.sh_offset, header.sh_type == SHT_NOBITS ? 0 : header.sh_size)});
  }
  for (ElfSection& section : sections) {
    section.name = text_at(sections[names].content, section.header.sh_name);
  }
  return sections;
}

std::vector<std::string_view> objects_in(std::string_view file) {
  if (!file.starts_with(ARMAG)) {
    return {file};
  }
  std::vector<std::string_view> members;
  for (std::size_t at = SARMAG; at + sizeof(ar_hdr) <= file.size();) {
    const auto header = record_at<ar_hdr>(file, at);
    std::size_t size = 0;
    std::from_chars(std::begin(header.ar_size), std::end(header.ar_size), size);
    // The index and the table of long names are called "/", "//" and "/SYM64/".
    if (header.ar_name[0] != '/' || std::isdigit(header.ar_name[1]) != 0) {
      members.push_back(part_of(file, at + sizeof header, size));
    }
    at += sizeof header + size + size % 2;
  }
  return members;
}

bool is_intermediate(std::string_view object) {
  return object.starts_with("BC\xc0\xde") ||
         std::ranges::any_of(sections_of(object), [](const ElfSection& section) {
           return section.name.starts_with(".gnu.lto_") || section.name == ".llvm.lto";
         });
}

std::string fingerprint_of(std::string_view program) {
  Strings hashes;
  for (const ElfSection& section : sections_of(program)) {
    if (section.header.sh_type == SHT_PROGBITS && (section.header.sh_flags & SHF_ALLOC) != 0 &&
        section.name != ".interp") {
      hashes.push_back(sha256(section.content));
    }
  }
  const bool is_linked = record_at<Elf64_Ehdr>(program, 0).e_type != ET_REL;
  return hashes.empty() || !is_linked ? "" : sha256_of_fields(hashes);
}

LoaderRequests loader_requests_of(std::string_view program) {
  constexpr std::array<std::int64_t, 4> tags{DT_NEEDED, DT_SONAME, DT_RPATH, DT_RUNPATH};
  LoaderRequests requests;
  const std::vector<ElfSection> sections = sections_of(program);
  for (const auto& [name, header, header_at, content] : sections) {
    if (name == ".interp") {
      requests.interpreter = text_at(content, 0);
    }
    if (header.sh_type != SHT_DYNAMIC || header.sh_link >= sections.size()) {
      continue;
    }
    for (std::size_t at = 0; at < content.size(); at += sizeof(Elf64_Dyn)) {
      if (const auto entry = record_at<Elf64_Dyn>(content, at);
          std::ranges::count(tags, entry.d_tag) > 0) {
        requests.names.emplace_back(entry.d_tag,
                                    text_at(sections[header.sh_link].content, entry.d_un.d_val));
      }
    }
  }
  std::ranges::stable_sort(requests.names, {}, [](const auto& entry) { return entry.first; });
  return requests;
}

} // namespace flagcost::shim
