#pragma once

#include "base/support/files.hpp"

#include <boost/container/vector.hpp>

#include <functional>
#include <memory>
#include <span>

namespace flagcost::inventory {

// A window on the bytes of a file or of a stream, so that neither has to fit into memory. A file
// can be read in any order, and a stream only from what it has not forgotten.
class Bytes {
public:
  // Puts the next bytes of a stream into the buffer. Returns their number, which is 0 at the end.
  using Fill = std::function<std::size_t(std::span<char>)>;

  static constexpr std::size_t block_size = 65536;

  explicit Bytes(const fs::path& file);
  explicit Bytes(Fill stream) : _stream(std::move(stream)) {}

  // Gives fewer bytes only at the end. They stay valid until the next call.
  std::string_view at(std::uint64_t offset, std::size_t size);
  void forget_before(std::uint64_t offset) { _needed_from = offset; }
  // The offset of the first byte that is not zero, from this one on.
  std::optional<std::uint64_t> skip_zeros(std::uint64_t offset);

  // A stream has none.
  std::optional<std::uint64_t> file_size() const { return _file_size; }

private:
  // Returns false at the end.
  bool read_more(std::size_t size);

  Descriptor _file;
  std::optional<std::uint64_t> _file_size;
  Fill _stream;
  bool _stream_has_ended = false;
  boost::container::vector<char> _buffer; // unlike std::vector, it can grow without clearing
  std::size_t _held = 0;
  std::uint64_t _start = 0; // the offset of the buffer's first byte
  std::uint64_t _needed_from = 0;
};

// These read a number of `size` bytes. What lies beyond the end counts as zeros.
std::uint64_t little_endian(std::string_view bytes, std::size_t offset, std::size_t size);
std::uint64_t big_endian(std::string_view bytes, std::size_t offset, std::size_t size);

// Like substr, but an offset beyond the end gives nothing.
inline std::string_view slice(std::string_view bytes, std::size_t offset,
                              std::size_t size = std::string_view::npos) {
  return bytes.substr(std::min(offset, bytes.size()), size);
}

} // namespace flagcost::inventory
