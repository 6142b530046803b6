#include "audit/inventory/bytes.hpp"

#include "base/support/error.hpp"
#include "base/support/interrupt.hpp"

#include <fcntl.h>
#include <unistd.h>

#include <cstring>

namespace flagcost::inventory {

Bytes::Bytes(const fs::path& file)
    : _file(open_file(file, O_RDONLY)),
      _file_size(std::max<off_t>(lseek(_file.get(), 0, SEEK_END), 0)) {}

std::string_view Bytes::at(std::uint64_t offset, std::size_t size) {
  if (_file_size) {
    if (offset >= *_file_size) {
      return {};
    }
    size = std::min(size, *_file_size - offset);
    _needed_from = offset;
    if (offset < _start || offset > _start + _held) {
      _start = offset;
      _held = 0;
    }
  } else if (offset < _start) {
    throw std::logic_error("a stream is asked for bytes that it has forgotten");
  }
  constexpr std::size_t page_size = 4096;
  for (bool has_more = true; has_more && _start + _held < offset + size;) {
    has_more = read_more(_file ? std::max(offset + size - _start - _held, page_size) : block_size);
  }
  return slice({_buffer.data(), _held}, offset - _start, size);
}

bool Bytes::read_more(std::size_t size) {
  throw_if_interrupted();
  if (_stream_has_ended) {
    return false;
  }
  if (const std::size_t dropped = std::clamp(_needed_from, _start, _start + _held) - _start) {
    _start += dropped;
    _held -= dropped;
    std::memmove(_buffer.data(), _buffer.data() + dropped, _held);
  }
  _buffer.resize(std::max(_buffer.size(), _held + size), boost::container::default_init);
  const std::span room(_buffer.data() + _held, size);
  const ssize_t count =
      _file ? pread(_file.get(), room.data(), size, static_cast<off_t>(_start + _held))
            : static_cast<ssize_t>(_stream(room));
  if (count < 0) {
    fail("cannot be read: {}", std::strerror(errno));
  }
  _held += static_cast<std::size_t>(count);
  _stream_has_ended = !_file && count == 0;
  return count > 0;
}

std::optional<std::uint64_t> Bytes::skip_zeros(std::uint64_t offset) {
  for (;; offset += block_size) {
    forget_before(offset);
    const std::string_view block = at(offset, block_size);
    if (const std::size_t zeros = block.find_first_not_of('\0'); zeros != std::string_view::npos) {
      return offset + zeros;
    }
    if (block.size() < block_size) {
      return std::nullopt;
    }
  }
}

std::uint64_t little_endian(std::string_view bytes, std::size_t offset, std::size_t size) {
  std::uint64_t number = 0;
  for (unsigned shift = 0; const char byte : slice(bytes, offset, size)) {
    number |= std::uint64_t{static_cast<unsigned char>(byte)} << shift;
    shift += 8;
  }
  return number;
}

std::uint64_t big_endian(std::string_view bytes, std::size_t offset, std::size_t size) {
  return __builtin_bswap64(little_endian(bytes, offset, size)) >> (64 - 8 * size);
}

} // namespace flagcost::inventory
