#pragma once

#include "audit/binary/arch/x86/decode_cache.hpp"

namespace flagcost::binary::x86 {

// Turns bytes into instructions. Each thread needs its own.
class Decoder {
public:
  Decoder();
  ~Decoder();

  // Lends a decoder until the result is destroyed. Small files share most of their instructions, so
  // one that has read other files is much faster than a new one.
  static std::shared_ptr<Decoder> borrow();

  // Returns the first instruction with its prefixes, or one undecoded byte.
  Instruction decode(std::string_view bytes, Address address) {
    Instruction result;
    decode(bytes, address, result);
    return result;
  }

  // The same, in place. Returns the size.
  std::size_t decode(std::string_view bytes, Address address, Instruction& result) {
    const std::size_t size =
        bytes.size() < DecodeCache::window ? 0 : _cache.find(bytes, address, result);
    return size > 0 ? size : decode_rare(bytes, address, result);
  }

  // The same, without the cache.
  Instruction decode_afresh(std::string_view bytes, Address address);

private:
  std::size_t decode_rare(std::string_view bytes, Address address, Instruction& result);

  class Engine;
  std::unique_ptr<Engine> _engine;
  DecodeCache _cache;
};

} // namespace flagcost::binary::x86
