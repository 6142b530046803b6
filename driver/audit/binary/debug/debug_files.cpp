#include "audit/binary/debug/debug_files.hpp"

#include "audit/binary/elf/image.hpp"
#include "base/support/terminal.hpp"

#include <llvm/ADT/StringExtras.h>
#include <llvm/Support/CRC.h>
#include <llvm/Support/MemoryBuffer.h>

namespace flagcost::binary {
namespace {

struct OpenImage {
  std::shared_ptr<llvm::MemoryBuffer> content;
  ElfImage image;
};

// Gives nothing for a file that is missing, damaged or not ELF.
std::optional<OpenImage> open_elf(const NamedFile& file) {
  try {
    const auto content = map_file(file);
    const ElfImage image(content->getBuffer());
    image.debug_sections(); // throws if the sections are damaged
    return OpenImage{content, image};
  } catch (const Error&) {
    return std::nullopt;
  }
}

// A link is a name and a NUL. A checksum in the last four bytes follows, or else a build ID.
std::string_view linked_name(std::string_view link) {
  return link.substr(0, link.find('\0'));
}

bool has_checksum_in(std::string_view link, llvm::StringRef content) {
  return link.size() > 4 && llvm::support::endian::read32le(&link[link.size() - 4]) ==
                                llvm::crc32(llvm::arrayRefFromStringRef(content));
}

} // namespace

bool DebugFiles::offer(const NamedFile& file) {
  const auto opened = open_elf(file);
  if (!opened) {
    return false;
  }
  const ElfImage& image = opened->image;
  const bool has_debug_sections = !image.debug_sections().empty();
  if (has_debug_sections || !image.bytes_of(".symtab").empty()) {
    if (const std::string id = image.build_id(); id.empty()) {
      _by_name.emplace(file_name_of(file.path), file);
    } else if (auto& [best, has_dwarf] = _by_build_id[id]; !has_dwarf) {
      // Copies of a file have the same to offer, so one of them is enough.
      has_dwarf = !image.bytes_of(".debug_info").empty();
      best = has_dwarf || best.stored.empty() ? file : best;
    }
  }
  // The file in which dwz gathers what several debug files share has no section that is loaded.
  return image.lacks_its_code() ||
         (has_debug_sections && std::ranges::none_of(image.sections(), [](const auto& section) {
            return (section.sh_flags & elf::SHF_ALLOC) != 0 && section.sh_type != elf::SHT_NOTE;
          }));
}

std::vector<NamedFile> DebugFiles::candidates(const fs::path& path, std::string_view name,
                                              const std::string& build_id) const {
  const fs::path system_folder = "/usr/lib/debug";
  std::vector<NamedFile> files;
  if (const auto found = _by_build_id.find(build_id); found != _by_build_id.end()) {
    files.push_back(found->second.first);
  }
  for (auto [found, end] = _by_name.equal_range(std::string(name));
       build_id.empty() && found != end; ++found) {
    files.push_back(found->second);
  }
  std::vector<fs::path> usual;
  if (build_id.size() > 2) {
    usual.push_back(system_folder / ".build-id" / build_id.substr(0, 2) /
                    (build_id.substr(2) + ".debug"));
  }
  if (!name.empty()) {
    std::error_code absent;
    const fs::path folder = fs::canonical(path, absent).parent_path();
    append(usual, {folder / name, folder / ".debug" / name,
                   system_folder / folder.relative_path() / name});
  }
  append(files, transformed(usual, [](const fs::path& one) { return NamedFile{one, one}; }));
  return files;
}

void DebugFiles::complete(const NamedFile& source, Binary& binary) const {
  if (!binary.is_linked() || binary.images.front().debug_sections.contains("debug_info")) {
    return;
  }
  for (const NamedFile& candidate :
       candidates(source.stored, linked_name(binary.debug_link), binary.build_id)) {
    const auto file = open_elf(candidate);
    if (!file || file->image.build_id() != binary.build_id ||
        fs::equivalent(candidate.stored, source.stored) ||
        (binary.build_id.empty() &&
         !has_checksum_in(binary.debug_link, file->content->getBuffer()))) {
      continue;
    }
    binary.mappings.push_back(file->content);
    try {
      if (!read_debug_file(file->image, binary)) {
        continue;
      }
    } catch (const Error& error) {
      fail("{}, the debug file of {}, {}; remove it", printable(candidate.path),
           printable(source.path), printable(error.what()));
    }
    binary.debug_file = candidate.path;
    const std::string_view link = file->image.bytes_of(".gnu_debugaltlink");
    const std::string_view name = linked_name(link);
    const std::string id = llvm::toHex(link.substr(std::min(name.size() + 1, link.size())), true);
    for (const NamedFile& other : candidates(candidate.stored, name, id)) {
      if (const auto shared = open_elf(other); shared && shared->image.build_id() == id) {
        binary.mappings.push_back(shared->content);
        binary.images.front().debug_sections[shared_debug_strings] =
            shared->image.debug_sections()["debug_str"];
        break;
      }
    }
    return;
  }
}

} // namespace flagcost::binary
