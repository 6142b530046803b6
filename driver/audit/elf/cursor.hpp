#pragma once

#include "support/error.hpp"

#include <cstdint>
#include <cstring>
#include <string_view>

namespace flagcost::audit {

// Reads little-endian values from untrusted bytes. Throws Error rather than pass their end.
class Cursor {
public:
  Cursor(std::string_view bytes, std::string_view what) : _bytes(bytes), _what(what) {}

  std::size_t offset() const { return _offset; }
  std::size_t left() const { return _bytes.size() - _offset; }

  std::string_view take(std::uint64_t count) {
    if (count > left()) {
      fail("is corrupt: {} ends inside a record", _what);
    }
    _offset += count;
    return _bytes.substr(_offset - count, count);
  }

  template <typename Number>
  Number read() {
    Number value{};
    const std::string_view bytes = take(sizeof value);
    std::memcpy(&value, bytes.data(), bytes.size());
    return value;
  }

  std::string_view read_string() {
    const std::string_view text = take(_bytes.substr(_offset).find('\0'));
    take(1);
    return text;
  }

  std::uint64_t read_leb128() {
    std::uint64_t value = 0;
    for (unsigned shift = 0; shift < 63; shift += 7) {
      const auto byte = read<std::uint8_t>();
      value |= std::uint64_t{byte & 0x7fU} << shift;
      if (byte < 0x80) {
        return value;
      }
    }
    fail("is corrupt: {} holds a number that is too large", _what);
  }

private:
  std::string_view _bytes;
  std::string_view _what;
  std::size_t _offset = 0;
};

} // namespace flagcost::audit
