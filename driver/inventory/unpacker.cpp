#include "inventory/unpacker.hpp"

#include "binary/binary.hpp"
#include "source/fetch.hpp"
#include "support/interrupt.hpp"
#include "support/quantity.hpp"

#include <archive.h>
#include <archive_entry.h>
#include <fcntl.h>
#include <unistd.h>

#include <cstring>
#include <fstream>

namespace flagcost::inventory {
namespace {

constexpr std::uint64_t gibibyte = std::uint64_t{1} << 30U;
constexpr std::uint64_t most_members = 1'000'000;
constexpr std::uint64_t most_growth = 100;
constexpr std::size_t longest_name = 4096;
constexpr std::size_t block_size = 65536;

using Reader = std::unique_ptr<archive, int (*)(archive*)>;

[[noreturn]] void refuse_as_damaged(archive* reader) {
  if (archive_read_has_encrypted_entries(reader) > 0) {
    fail("is encrypted; unpack it yourself");
  }
  const char* reason = archive_error_string(reader);
  fail("is truncated or corrupt: {}", reason ? reason : "it cannot be unpacked");
}

// It leaves out the filters for which libarchive would start another program. With Content::other,
// it only decompresses.
Reader open_reader(const Descriptor& file, off_t start, Content content) {
  Reader reader(archive_read_new(), archive_read_free);
  for (const auto support : {archive_read_support_filter_bzip2,
                             archive_read_support_filter_compress, archive_read_support_filter_gzip,
                             archive_read_support_filter_lz4, archive_read_support_filter_lzip,
                             archive_read_support_filter_lzma, archive_read_support_filter_rpm,
                             archive_read_support_filter_xz, archive_read_support_filter_zstd}) {
    support(reader.get());
  }
  if (content != Content::other) {
    for (const auto support :
         {archive_read_support_format_7zip, archive_read_support_format_cpio,
          archive_read_support_format_empty, archive_read_support_format_iso9660,
          archive_read_support_format_tar, archive_read_support_format_zip}) {
      support(reader.get());
    }
    archive_read_set_options(reader.get(), "tar:read_concatenated_archives");
  }
  if (content == Content::deb) {
    archive_read_support_format_ar(reader.get());
  } else if (content == Content::stream || content == Content::other) {
    archive_read_support_format_raw(reader.get());
  }
  lseek(file.get(), start, SEEK_SET);
  if (archive_read_open_fd(reader.get(), file.get(), block_size) != ARCHIVE_OK) {
    refuse_as_damaged(reader.get());
  }
  return reader;
}

// Gives null at the end. A warning is about a name or an attribute, and leaves the data whole.
archive_entry* next_header(archive* reader) {
  archive_entry* header = nullptr;
  const int status = archive_read_next_header(reader, &header);
  if (status != ARCHIVE_OK && status != ARCHIVE_WARN && status != ARCHIVE_EOF) {
    refuse_as_damaged(reader);
  }
  return status == ARCHIVE_EOF ? nullptr : header;
}

std::string checked_name(const char* name) {
  if (name && std::strlen(name) > longest_name) {
    fail("is corrupt: a name in it is longer than {} bytes", longest_name);
  }
  return name ? name : "";
}

// The offset of the first byte that is not zero, from this one on.
std::optional<off_t> skip_zeros(const Descriptor& file, off_t offset) {
  std::array<char, 4096> block{};
  for (ssize_t size = 0; (size = pread(file.get(), block.data(), block.size(), offset)) > 0;
       offset += size) {
    const auto zeros =
        std::string_view(block.data(), static_cast<std::size_t>(size)).find_first_not_of('\0');
    if (zeros != std::string_view::npos) {
      return offset + static_cast<off_t>(zeros);
    }
  }
  return std::nullopt;
}

// A layer deletes NAME with a file .wh.NAME, and empties a folder with a file .wh..wh..opq in it.
bool apply_whiteout(const fs::path& place, unsigned layer, FileTree& tree) {
  const std::string name = place.filename();
  if (name == ".wh..wh..opq") {
    tree.remove_below(place.parent_path(), layer);
  } else if (name.starts_with(".wh.") && name.size() > 4) {
    const std::string deleted = place.parent_path() / name.substr(4);
    tree.remove_below(deleted, layer);
    if (const auto found = tree.entries.find(deleted);
        found != tree.entries.end() && found->second.layer < layer) {
      tree.entries.erase(found);
    }
  }
  return name.starts_with(".wh.");
}

} // namespace

Stored Scratch::new_file() {
  try {
    std::call_once(_made, [&] { _folder.emplace(); });
  } catch (const std::exception& error) {
    throw LimitExceeded(fmt::format("cannot be unpacked: {}; set TMPDIR", error.what()));
  }
  return {new std::string(*_folder / std::to_string(++_files)), [](const std::string* path) {
            unlink(path->c_str());
            delete path;
          }};
}

Unpacker::Unpacker(Scratch& scratch, std::uint64_t packed_bytes)
    : _scratch(scratch),
      _most_bytes(std::clamp(packed_bytes * most_growth, gibibyte, 128 * gibibyte)) {}

void Unpacker::count_bytes(std::uint64_t bytes) {
  throw_if_interrupted();
  if (bytes > _most_bytes - _bytes) {
    throw LimitExceeded(fmt::format("unpacks to more than {}, the limit for a file of its size; "
                                    "unpack it yourself, and audit the folder",
                                    format_size(static_cast<double>(_most_bytes) / 1024)));
  }
  _bytes += bytes;
}

void Unpacker::unpack(const TreeEntry& container, FileTree& tree) {
  tree.is_package = container.kind.content >= Content::deb;
  if (container.kind.content == Content::deb) {
    unpack_deb(*container.stored, tree);
  } else {
    read_archive(*container.stored, container.kind.content, {tree});
  }
}

void Unpacker::apply_layer(const std::string& stored, unsigned layer, FileTree& tree) {
  read_archive(stored, Content::archive, {.tree = tree, .layer = layer});
}

// The files get the places where they would be installed, and the package's own scripts go where
// dpkg-deb puts them.
void Unpacker::unpack_deb(const std::string& stored, FileTree& tree) {
  FileTree parts;
  read_archive(stored, Content::deb, {parts});
  bool has_data = false;
  for (const auto& [name, part] : parts.entries) {
    const bool is_data = name.starts_with("data.tar");
    has_data = has_data || is_data;
    if (part.stored && (is_data || name.starts_with("control.tar"))) {
      read_archive(*part.stored, Content::archive, {tree, is_data ? "" : "DEBIAN/"});
    } else {
      tree.entries["DEBIAN/" + name] = part;
    }
  }
  if (!has_data) {
    fail("is truncated or corrupt: it has no data.tar that can be read");
  }
}

// An initramfs is several cpio archives in a row, any of which may be compressed. libarchive stops
// after the first, so this goes on from where that ended.
void Unpacker::read_archive(const std::string& stored, Content content, Target target) {
  const auto locale = source::use_utf8_names();
  const Descriptor file = open_file(stored, O_RDONLY);
  for (std::optional<off_t> start = 0; start;) {
    Reader reader = open_reader(file, *start, *start == 0 ? content : Content::archive);
    archive_entry* header = next_header(reader.get());
    const bool is_cpio =
        content != Content::rpm &&
        (archive_format(reader.get()) & ARCHIVE_FORMAT_BASE_MASK) == ARCHIVE_FORMAT_CPIO;
    if (is_cpio && archive_filter_count(reader.get()) > 1) {
      reader = open_reader(file, *start, Content::other);
      read_compressed_cpio(reader.get(), target);
    } else {
      for (; header; header = next_header(reader.get())) {
        read_member(reader.get(), header, target);
      }
    }
    start =
        is_cpio ? skip_zeros(file, *start + archive_filter_bytes(reader.get(), -1)) : std::nullopt;
  }
}

void Unpacker::read_compressed_cpio(archive* reader, const Target& target) {
  const auto plain =
      target.is_decompressed || !next_header(reader) ? std::nullopt : read_data(reader, "", false);
  if (!plain || !plain->stored) {
    fail("is a kind of cpio archive that cannot be read; unpack it yourself");
  }
  read_archive(*plain->stored, Content::archive, {target.tree, target.folder, target.layer, true});
}

// A layer writes through the links of those below it, as into /bin where that leads to /usr/bin.
std::string Unpacker::Target::place_for(const char* path) const {
  const fs::path place = folder + place_of(checked_name(path));
  const auto parent = layer > 0 ? tree.follow(place.parent_path()) : std::nullopt;
  return parent ? *parent / place.filename() : place;
}

void Unpacker::read_member(archive* reader, archive_entry* header, Target& target) {
  if (++_members > most_members) {
    throw LimitExceeded(fmt::format("has more than {} members, which is the limit; unpack it "
                                    "yourself, and audit the folder",
                                    most_members));
  }
  const bool has_size = archive_entry_size_is_set(header) != 0 && archive_entry_size(header) > 0;
  count_bytes(has_size ? static_cast<std::uint64_t>(archive_entry_size(header)) : 0);
  std::string place = target.place_for(archive_entry_pathname(header));
  if (archive_format(reader) == ARCHIVE_FORMAT_RAW) {
    if (archive_filter_count(reader) == 1) {
      fail("is truncated or corrupt: it cannot be unpacked");
    }
    place.clear();
  } else if (place.empty()) {
    place = fmt::format("(member {})", _members);
  }
  auto& entries = target.tree.entries;
  if (target.layer > 0 && apply_whiteout(place, target.layer, target.tree)) {
    return;
  }
  const std::string first_name = target.place_for(archive_entry_hardlink(header));
  const bool is_hard_link = archive_entry_hardlink(header) != nullptr;
  std::optional<TreeEntry> entry;
  if (archive_entry_filetype(header) == AE_IFLNK) {
    entry = {.link = checked_name(archive_entry_symlink(header))};
  } else if (is_hard_link && !has_size) {
    if (const auto found = entries.find(first_name); found != entries.end()) {
      entry = found->second;
    } else {
      target.early_links.emplace(first_name, place);
    }
  } else if (archive_entry_filetype(header) != AE_IFDIR) {
    entry = read_data(reader, place, has_size);
  }
  // A member replaces what had its place before. But outside an image, tools differ in which of two
  // such files they give, so the earlier one is kept too.
  if (auto earlier = entries.extract(place); earlier && target.layer == 0 &&
                                             earlier.mapped().kind.content != Content::other &&
                                             !is_hard_link) {
    earlier.key() += fmt::format(" (before member {})", _members);
    entries.insert(std::move(earlier));
  }
  if (archive_entry_filetype(header) != AE_IFDIR && target.layer > 0) {
    target.tree.remove_below(place, target.layer);
  }
  if (!entry) {
    return;
  }
  entry->layer = target.layer;
  entries[place] = *entry;
  if (is_hard_link && has_size) {
    entries[first_name] = *entry;
    for (auto [early, end] = target.early_links.equal_range(first_name); early != end; ++early) {
      entries[early->second] = *entry;
    }
  }
}

// Gives nothing for a file that is of no interest, which is read no further than its start.
std::optional<TreeEntry> Unpacker::read_data(archive* reader, const std::string& place,
                                             bool is_counted) {
  std::array<char, block_size> block; // filled by libarchive
  const auto read_block = [&](std::size_t wanted) {
    const la_ssize_t size = archive_read_data(reader, block.data(), wanted);
    if (size < 0) {
      refuse_as_damaged(reader);
    }
    count_bytes(is_counted ? 0 : static_cast<std::uint64_t>(size));
    return std::string_view(block.data(), static_cast<std::size_t>(size));
  };
  std::string_view bytes = read_block(binary::magic_size);
  TreeEntry entry{.kind = recognise(place, bytes)};
  if (entry.kind.content == Content::foreign) {
    return entry;
  }
  if (entry.kind.content == Content::other && !is_metadata(place)) {
    return std::nullopt;
  }
  entry.stored = _scratch.new_file();
  std::ofstream file(*entry.stored, std::ios::binary);
  for (; !bytes.empty(); bytes = read_block(block.size())) {
    if (!(file << bytes << std::flush)) {
      throw LimitExceeded(fmt::format("cannot be unpacked: {}; set TMPDIR to a folder with room",
                                      std::strerror(errno)));
    }
  }
  return entry;
}

} // namespace flagcost::inventory
