#include "audit/inventory/archive_reader.hpp"

#include "audit/inventory/signatures.hpp"
#include "base/support/error.hpp"
#include "base/support/terminal.hpp"

#include <archive.h>
#include <archive_entry.h>

#include <cstring>
#include <map>

namespace flagcost::inventory {
namespace {

// Only the one format is enabled, and only the one filter. libarchive would otherwise stack as many
// filters as it finds, and hide what follows the inner ones.
int enable(Format format, archive* reader) {
  static const std::map<Format, int (*)(archive*)> formats{
      {Format::tar, archive_read_support_format_tar},
      {Format::cpio, archive_read_support_format_cpio},
      {Format::zip, archive_read_support_format_zip_seekable},
      {Format::seven_zip, archive_read_support_format_7zip},
      {Format::iso, archive_read_support_format_iso9660},
      {Format::deb, archive_read_support_format_ar}};
  if (!is_compression(format)) {
    return formats.at(format)(reader);
  }
  archive_read_support_format_raw(reader);
  archive_read_support_format_empty(reader);
  // This filter cannot be appended. Its data has no end that anything could follow.
  return format == Format::compress ? archive_read_support_filter_compress(reader)
                                    : archive_read_append_filter(reader, ARCHIVE_FILTER_BZIP2);
}

// libarchive gives null for a text that it does not have.
std::string_view text_or_empty(const char* text) {
  return text ? text : "";
}

} // namespace

ArchiveReader::ArchiveReader(Format format, Bytes& bytes, std::uint64_t start)
    : _format(format), _bytes(bytes), _origin(start), _position(start), _start(start),
      _reader(archive_read_new(), archive_read_free) {
  if (needs_seeking(format)) {
    const Extent extent = extent_of(format, bytes, start);
    _origin = _position = extent.origin;
    _data_end = extent.data_end;
    _end = extent.end;
    if (format == Format::zip) {
      _listed = listed_spans(bytes, extent);
    } else if (format == Format::iso) {
      _listed[start] = start + 0x8800; // up to the end of the volume's own signature
    }
    // libarchive does not know a zip without members.
    if (bytes.at(start, 4) == "PK\5\6") {
      _reader.reset();
      return;
    }
  }
  archive* reader = _reader.get();
  check(enable(_format, reader) == ARCHIVE_OK);
  archive_read_set_callback_data(reader, this);
  archive_read_set_read_callback(reader, [](archive*, void* self, const void** block) {
    return static_cast<ArchiveReader*>(self)->supply(block);
  });
  if (_end) {
    archive_read_set_seek_callback(reader, [](archive*, void* self, la_int64_t offset, int whence) {
      return static_cast<ArchiveReader*>(self)->seek(offset, whence);
    });
  }
  // Data that breaks off before its first byte would pass for empty, but leaves a message.
  check(archive_read_open1(reader) == ARCHIVE_OK &&
        !(is_compression(_format) && archive_error_string(reader)));
}

std::int64_t ArchiveReader::supply(const void** block) noexcept {
  try {
    // libarchive reads ahead, and what it has not used in the end follows the archive.
    _bytes.forget_before(end());
    const std::uint64_t left = _data_end - std::min(_position, _data_end);
    _block = _bytes.at(_position, std::min(left, Bytes::block_size));
  } catch (...) {
    _failure = std::current_exception();
    return ARCHIVE_FATAL;
  }
  _position += _block.size();
  *block = _block.data();
  return std::ssize(_block);
}

std::int64_t ArchiveReader::seek(std::int64_t offset, int whence) noexcept {
  const std::uint64_t from = whence == SEEK_CUR ? _position : _data_end;
  const std::uint64_t to =
      (whence == SEEK_SET ? _origin : from) + static_cast<std::uint64_t>(offset);
  if (to < _origin || to > _data_end) {
    return ARCHIVE_FATAL;
  }
  _position = to;
  return static_cast<std::int64_t>(to - _origin);
}

void ArchiveReader::check(bool is_sound) const {
  if (_failure) {
    std::rethrow_exception(_failure);
  }
  if (is_sound) {
    return;
  }
  // Asking for encrypted members crashes unless a format was recognised.
  if (archive_format(_reader.get()) != 0 && archive_read_has_encrypted_entries(_reader.get()) > 0) {
    fail("is encrypted; unpack it yourself");
  }
  const std::string_view reason = text_or_empty(archive_error_string(_reader.get()));
  fail("is truncated or corrupt: {}", reason.empty() ? "it cannot be unpacked" : reason);
}

std::optional<MemberHeader> ArchiveReader::next_member() {
  if (!_reader) {
    return std::nullopt;
  }
  archive_entry* entry = nullptr;
  const int status = archive_read_next_header(_reader.get(), &entry);
  // Warnings concern names and attributes, and are harmless. The exception is that of the cpio
  // reader when it has skipped a damaged member.
  check(status == ARCHIVE_OK || status == ARCHIVE_EOF ||
        (status == ARCHIVE_WARN &&
         !text_or_empty(archive_error_string(_reader.get())).starts_with("Skipped")));
  if (status == ARCHIVE_EOF) {
    return std::nullopt;
  }
  MemberHeader header{std::string(text_or_empty(archive_entry_pathname(entry)))};
  header.size = static_cast<std::uint64_t>(std::max<la_int64_t>(archive_entry_size(entry), 0));
  if (_format == Format::iso && header.size > 0) {
    _listed[position_read()] = position_read() + header.size;
  }
  header.is_folder = archive_entry_filetype(entry) == AE_IFDIR;
  if (archive_entry_filetype(entry) == AE_IFLNK) {
    header.symbolic_link = text_or_empty(archive_entry_symlink(entry));
  }
  // Many programs ignore the modes in a zip, and would unpack such a member as a file.
  const std::string link = header.symbolic_link.value_or("");
  if (_format == Format::zip &&
      ((header.is_folder && header.size > 0) || printable(link) != link)) {
    fail("is corrupt: {} is marked as a folder or a link, but holds data", printable(header.name));
  }
  if (const char* first_name = archive_entry_hardlink(entry)) {
    header.hard_link = first_name;
  }
  return header;
}

std::size_t ArchiveReader::read(std::span<char> buffer) {
  const la_ssize_t size = archive_read_data(_reader.get(), buffer.data(), buffer.size());
  check(size >= 0);
  return static_cast<std::size_t>(size);
}

std::uint64_t ArchiveReader::position_read() const {
  return _origin + static_cast<std::uint64_t>(
                       std::max<la_int64_t>(archive_filter_bytes(_reader.get(), -1), 0));
}

std::uint64_t ArchiveReader::end() const {
  return _end ? *_end : position_read();
}

bool ArchiveReader::has_unlisted_code() {
  if (_listed.empty()) {
    return false;
  }
  std::uint64_t offset = _start;
  auto next = _listed.begin();
  Bytes unlisted([&](std::span<char> buffer) {
    for (; next != _listed.end() && next->first <= offset; ++next) {
      offset = std::max(offset, next->second);
    }
    const std::uint64_t gap_end = next == _listed.end() ? end() : std::min(next->first, end());
    const std::size_t size = std::min(buffer.size(), gap_end - std::min(offset, gap_end));
    return _bytes.at(std::exchange(offset, offset + size), size).copy(buffer.data(), size);
  });
  return find_signature(unlisted, 0).has_value();
}

bool ArchiveReader::lacks_end_mark() const {
  return _format == Format::tar &&
         archive_filter_bytes(_reader.get(), -1) == archive_read_header_position(_reader.get());
}

} // namespace flagcost::inventory
