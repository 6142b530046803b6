#include "audit/inventory/unpacker.hpp"

#include "audit/binary/binary.hpp"
#include "audit/inventory/decompressor.hpp"
#include "audit/inventory/extents.hpp"
#include "audit/inventory/signatures.hpp"
#include "base/support/hash.hpp"
#include "base/support/interrupt.hpp"
#include "base/support/quantity.hpp"
#include "base/support/text.hpp"
#include "base/support/utf8_names.hpp"

namespace flagcost::inventory {
namespace {

constexpr std::uint64_t gibibyte = std::uint64_t{1} << 30U;
constexpr std::uint64_t most_members = 1'000'000;
constexpr std::uint64_t most_growth = 100;
constexpr unsigned deepest_nesting = 8;

std::string checked_name(std::string name) {
  if (name.size() > longest_member_name) {
    fail("is corrupt: a name in it is longer than {} bytes", longest_member_name);
  }
  return name;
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

// Some tools write layers without tar's end mark. Such a layer is whole if it is named by its hash.
bool is_proved_whole(const Layer* layer) {
  return layer && contains(layer->name, sha256_of_file(*layer->stored));
}

bool is_empty_tar(std::string_view head) {
  constexpr std::size_t end_mark_size = 512;
  return head.size() >= end_mark_size && head.find_first_not_of('\0') >= end_mark_size;
}

} // namespace

void check_nesting(unsigned depth) {
  if (depth >= deepest_nesting) {
    throw LimitExceeded(fmt::format("nests containers more than {} deep, which is the limit; "
                                    "unpack it yourself, and audit the folder",
                                    deepest_nesting));
  }
}

Unpacker::Unpacker(Scratch& scratch, std::uint64_t packed_bytes)
    : _scratch(scratch),
      _most_bytes(std::clamp(packed_bytes * most_growth, gibibyte, 128 * gibibyte)) {}

void Unpacker::count_one(std::uint64_t& count) {
  if (++count > most_members) {
    throw LimitExceeded(fmt::format("has more than {} members, which is the limit; unpack it "
                                    "yourself, and audit the folder",
                                    most_members));
  }
}

void Unpacker::count_bytes(std::uint64_t& total, std::uint64_t more) const {
  throw_if_interrupted();
  if (more > _most_bytes - total) {
    throw LimitExceeded(fmt::format("unpacks to more than {}, the limit for a file of its size; "
                                    "unpack it yourself, and audit the folder",
                                    format_size(static_cast<double>(_most_bytes) / 1024)));
  }
  total += more;
}

void Unpacker::unpack(const TreeEntry& container, FileTree& tree) {
  const auto locale = use_utf8_names();
  const Recognised& kind = container.kind;
  Bytes file(*container.stored);
  Target target{tree};
  tree.is_package = kind.content == Content::package;
  if (kind.content == Content::carrier) {
    target.is_carried = true;
    for (End start = kind.appended_at; start;) {
      const End end = read_part(file, *start, target);
      start = end ? find_signature(file, *end) : std::nullopt;
    }
  } else if (kind.format == Format::deb) {
    unpack_deb(file, tree);
  } else if (kind.format == Format::rpm) {
    const RpmHeader header(file);
    target.must_be_archive = true;
    target.rpm = &header;
    read_parts(file, read_part(file, header.payload_start(), target), target);
  } else {
    target.must_be_archive = kind.format == Format::unknown || names_compressed_tar(tree.path);
    read_parts(file,
               is_compression(kind.format) ? read_compressed(kind.format, file, 0, target)
                                           : read_part(file, 0, target),
               target);
  }
}

void Unpacker::apply_layer(const Layer& layer, unsigned number, FileTree& tree) {
  const auto locale = use_utf8_names();
  Bytes file(*layer.stored);
  Target target{.tree = tree, .must_be_archive = true, .layer = number, .layer_file = &layer};
  read_parts(file, read_part(file, 0, target), target);
}

// The files get the places where they would be installed, and the package's own scripts go where
// dpkg-deb puts them.
void Unpacker::unpack_deb(Bytes& package, FileTree& tree) {
  ArchiveReader reader(Format::deb, package, 0);
  Target own_files{.tree = tree, .folder = "DEBIAN/", .is_at_start = false};
  bool has_data = false;
  while (const auto header = reader.next_member()) {
    const Bytes::Fill data = [&](std::span<char> buffer) { return reader.read(buffer); };
    const bool is_data = header->name.starts_with("data.tar");
    has_data = has_data || is_data;
    if (is_data || header->name.starts_with("control.tar")) {
      Bytes archive(data);
      Target target{.tree = tree, .folder = is_data ? "" : "DEBIAN/", .must_be_archive = true};
      read_parts(archive, read_part(archive, 0, target), target);
    } else {
      read_member(*header, data, own_files);
    }
  }
  if (!has_data) {
    fail("is truncated or corrupt: it has no data.tar that can be read");
  }
  read_parts(package, reader.end(), own_files);
}

// Reads the parts after the one that ended at `previous`.
void Unpacker::read_parts(Bytes& bytes, End previous, Target& target) {
  while (const auto start = previous ? bytes.skip_zeros(*previous) : std::nullopt) {
    count_one(_parts);
    previous = read_part(bytes, *start, target);
  }
}

Unpacker::End Unpacker::read_part(Bytes& bytes, std::uint64_t start, Target& target) {
  const std::string_view head = bytes.at(start, head_size);
  const Recognised kind = recognise("", head);
  const Content content = kind.content;
  const Format format = kind.format;
  if (is_compression(format)) {
    return read_compressed(format, bytes, start, target);
  }
  // A container runtime unpacks only the first archive of a layer, so a further one must not
  // replace that one's files.
  if (content == Content::container && (bytes.file_size() || !needs_seeking(format)) &&
      (target.layer == 0 || target.is_at_start)) {
    target.is_at_start = false;
    return read_archive(format, bytes, start, target);
  }
  if (content == Content::other && target.must_be_archive && target.is_at_start) {
    const bool is_empty = is_empty_tar(head) || (head.empty() && target.layer > 0);
    if (target.rpm || !is_empty) {
      fail("is truncated, corrupt or of an unknown format: no archive starts where one should");
    }
    target.is_at_start = false;
    return start;
  }
  read_rest(bytes, start, target);
  return std::nullopt;
}

Unpacker::End Unpacker::read_compressed(Format format, Bytes& bytes, std::uint64_t start,
                                        Target& target) {
  check_nesting(target.compressions++);
  const auto decompressor = make_decompressor(format, bytes, start);
  Bytes plain([&](std::span<char> buffer) {
    const std::size_t size = decompressor->read(buffer);
    count_bytes(_decompressed_bytes, size);
    return size;
  });
  read_parts(plain, read_part(plain, 0, target), target);
  --target.compressions;
  if (decompressor->end() <= start) {
    fail("is truncated or corrupt: its data cannot be decompressed");
  }
  return decompressor->end();
}

Unpacker::End Unpacker::read_archive(Format format, Bytes& bytes, std::uint64_t start,
                                     Target& target) {
  target.early_links.clear();
  if (format == Format::rpm_payload) {
    if (!target.rpm) {
      fail("is the payload of an RPM, which has no names; audit the package itself");
    }
    return target.rpm->read_payload(bytes, start, [&](const auto& header, const auto& data) {
      read_member(header, data, target);
    });
  }
  ArchiveReader reader(format, bytes, start);
  while (const auto header = reader.next_member()) {
    read_member(*header, [&](std::span<char> buffer) { return reader.read(buffer); }, target);
  }
  if (reader.lacks_end_mark() && !is_proved_whole(target.layer_file)) {
    fail("is truncated: the end of the archive is missing");
  }
  if (reader.has_unlisted_code()) {
    target.tree.entries[fmt::format("(unlisted data at {})", start)] = {
        .kind = {Content::foreign, Format::unknown,
                 "a program or an archive that the directory of its archive does not list; pack "
                 "the archive again, or waive it"}};
  }
  return reader.end();
}

// Takes all bytes from `start` on for one file. That is what a compressed file holds, or else it
// follows something.
void Unpacker::read_rest(Bytes& bytes, std::uint64_t start, Target& target) {
  const bool is_first = std::exchange(target.is_at_start, false);
  std::string place;
  if (!is_first || target.is_carried || target.layer > 0 || target.tree.is_package) {
    place = "(appended data)";
    place += target.tree.entries.contains(place) ? fmt::format(" #{}", _members) : "";
  }
  count_one(_members);
  std::uint64_t offset = start;
  Bytes rest([&](std::span<char> buffer) {
    bytes.forget_before(offset);
    const std::size_t size = bytes.at(offset, buffer.size()).copy(buffer.data(), buffer.size());
    count_bytes(_member_bytes, size);
    offset += size;
    return size;
  });
  std::optional<TreeEntry> entry = read_file(rest, place);
  // A stream is read to its end, since only then is it known where its compressed data ends.
  while (!bytes.file_size() && !rest.at(offset - start, 1).empty()) {
    rest.forget_before(offset - start);
  }
  // Unknown data may be compressed or encrypted code, whatever else was found in it.
  if (!is_first && !target.is_carried && offset > start &&
      (!entry || entry->kind.content == Content::carrier)) {
    entry = {.kind = {Content::foreign, Format::unknown,
                      "data of an unknown kind after the end of an archive or of compressed data; "
                      "remove it, or waive it"}};
  }
  if (entry) {
    entry->layer = target.layer;
    target.tree.entries[place] = *entry;
  }
}

// A layer writes through the links of those below it, as into /bin where that leads to /usr/bin.
std::string Unpacker::Target::place_for(const std::string& path) const {
  const fs::path place = folder + place_of(checked_name(path));
  const auto parent = layer > 0 ? tree.follow(place.parent_path()) : std::nullopt;
  return parent ? *parent / place.filename() : place;
}

void Unpacker::read_member(const MemberHeader& header, const Bytes::Fill& data, Target& target) {
  count_one(_members);
  count_bytes(_member_bytes, header.size);
  std::string place = target.place_for(header.name);
  if (place.empty()) {
    place = fmt::format("(member {})", _members);
  }
  auto& entries = target.tree.entries;
  if (target.layer > 0 && apply_whiteout(place, target.layer, target.tree)) {
    return;
  }
  const std::string first_name = header.hard_link ? target.place_for(*header.hard_link) : "";
  std::optional<TreeEntry> entry;
  if (header.symbolic_link) {
    entry = {.link = checked_name(*header.symbolic_link)};
  } else if (header.hard_link && header.size == 0) {
    target.early_links.emplace(first_name, place);
    if (const auto found = entries.find(first_name); found != entries.end()) {
      entry = found->second;
    }
  } else if (!header.is_folder) {
    std::uint64_t counted_ahead = header.size;
    Bytes bytes([&](std::span<char> buffer) {
      const std::size_t size = data(buffer);
      const std::uint64_t counted = std::min(size, counted_ahead);
      counted_ahead -= counted;
      count_bytes(_member_bytes, size - counted);
      return size;
    });
    entry = read_file(bytes, place);
  }
  // A member replaces what had its place before. But outside an image, tools differ in which of two
  // such files they give, so the earlier one is kept too.
  if (auto earlier = entries.extract(place); earlier && target.layer == 0 &&
                                             earlier.mapped().kind.content != Content::other &&
                                             place != first_name) {
    earlier.key() += fmt::format(" (before member {})", _members);
    entries.insert(std::move(earlier));
  }
  if (!header.is_folder && target.layer > 0) {
    target.tree.remove_below(place, target.layer);
  }
  if (!entry) {
    return;
  }
  entry->layer = target.layer;
  entries[place] = *entry;
  if (header.hard_link && header.size > 0) {
    entries[first_name] = *entry;
    for (auto [early, end] = target.early_links.equal_range(first_name); early != end; ++early) {
      entries[early->second] = *entry;
    }
  }
}

// Gives nothing for a file that is of no interest.
std::optional<TreeEntry> Unpacker::read_file(Bytes& data, const std::string& place) {
  const std::string_view head = data.at(0, head_size);
  const Recognised kind = recognise(place, head);
  if (kind.content == Content::foreign) {
    return TreeEntry{.kind = kind};
  }
  // A file that is no code or container is stored only from its first signature on. What lies
  // before that stays a hole.
  const bool is_wanted = kind.content != Content::other || is_metadata(place);
  const std::string first_bytes(head.substr(0, binary::magic_size));
  const std::optional<std::uint64_t> start = is_wanted ? 0 : find_signature(data, 1);
  if (!start) {
    return std::nullopt;
  }
  const ScratchFile file = _scratch.new_file();
  file.write(0, first_bytes);
  for (std::uint64_t offset = *start; !data.at(offset, 1).empty(); offset += Bytes::block_size) {
    data.forget_before(offset);
    file.write(offset, data.at(offset, Bytes::block_size));
  }
  Bytes stored(*file.stored);
  const TreeEntry entry{.stored = file.stored, .kind = examine(place, stored)};
  return is_wanted || entry.kind.content != Content::other ? std::optional(entry) : std::nullopt;
}

} // namespace flagcost::inventory
