#include "binary/debug/debug_files.hpp"

#include "binary/elf/image.hpp"
#include "support/terminal.hpp"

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
std::optional<OpenImage> open_elf(const fs::path& path) {
  if (std::error_code absent; !fs::is_regular_file(path, absent)) {
    return std::nullopt;
  }
  auto file = llvm::MemoryBuffer::getFile(path.string(), false, false);
  try {
    if (file) {
      const ElfImage image((*file)->getBuffer());
      image.debug_sections(); // throws if the sections are damaged
      return OpenImage{std::move(*file), image};
    }
  } catch (const Error&) {
    return std::nullopt;
  }
  return std::nullopt;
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

DebugFiles::DebugFiles(const std::vector<fs::path>& folders) {
  for (const fs::path& folder : folders) {
    for (const fs::path& path : files_below(folder)) {
      if (const auto file = open_elf(path)) {
        _files.emplace(file->image.build_id(), path);
        _files.emplace(path.filename(), path);
      }
    }
  }
  _files.erase("");
}

std::vector<fs::path> DebugFiles::candidates(const fs::path& path, std::string_view name,
                                             const std::string& build_id) const {
  const fs::path system_folder = "/usr/lib/debug";
  std::vector<fs::path> paths;
  for (const std::string& key : {build_id, std::string(name)}) {
    for (auto [found, end] = _files.equal_range(key); found != end; ++found) {
      paths.push_back(found->second);
    }
  }
  if (build_id.size() > 2) {
    paths.push_back(system_folder / ".build-id" / build_id.substr(0, 2) /
                    (build_id.substr(2) + ".debug"));
  }
  if (!name.empty()) {
    std::error_code absent;
    const fs::path folder = fs::canonical(path, absent).parent_path();
    append(paths, {folder / name, folder / ".debug" / name,
                   system_folder / folder.relative_path() / name});
  }
  return paths;
}

void DebugFiles::complete(const fs::path& path, Binary& binary) const {
  if (!binary.is_linked() || binary.images.front().debug_sections.contains("debug_info")) {
    return;
  }
  for (const fs::path& candidate :
       candidates(path, linked_name(binary.debug_link), binary.build_id)) {
    const auto file = open_elf(candidate);
    if (!file || file->image.build_id() != binary.build_id || fs::equivalent(candidate, path) ||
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
      fail("{}, the debug file of {}, {}; remove it", printable(candidate.string()),
           printable(path.string()), printable(error.what()));
    }
    binary.debug_file = candidate;
    const std::string_view link = file->image.bytes_of(".gnu_debugaltlink");
    const std::string_view name = linked_name(link);
    const std::string id = llvm::toHex(link.substr(std::min(name.size() + 1, link.size())), true);
    for (const fs::path& other : candidates(candidate, name, id)) {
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

bool is_debug_file(const fs::path& path) {
  const auto file = open_elf(path);
  return file && file->image.lacks_its_code();
}

} // namespace flagcost::binary
