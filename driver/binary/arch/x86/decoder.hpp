#pragma once

#include "binary/arch/x86/decode_cache.hpp"

namespace flagcost::binary::x86 {

// Turns bytes into instructions. Each thread needs its own.
class Decoder {
public:
  Decoder();
  ~Decoder();

  // Returns the first instruction with its prefixes, or one undecoded byte.
  Instruction decode(std::string_view bytes, Address address) {
    Instruction result;
    decode(bytes, address, result);
    return result;
  }

  void decode(std::string_view bytes, Address address, Instruction& result) {
    if (!_cache.find(bytes, address, result)) {
      result = decode_afresh(bytes, address);
      _cache.remember(bytes, result);
    }
  }

  // The same, without the cache.
  Instruction decode_afresh(std::string_view bytes, Address address);

private:
  class Engine;
  std::unique_ptr<Engine> _engine;
  DecodeCache _cache;
};

} // namespace flagcost::binary::x86
