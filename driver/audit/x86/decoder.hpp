#pragma once

#include "audit/x86/decode_cache.hpp"

#include <memory>

namespace flagcost::audit {

// Turns bytes into instructions. Each thread needs its own.
class Decoder {
public:
  Decoder();
  Decoder(const Decoder&) = delete;
  Decoder& operator=(const Decoder&) = delete;
  ~Decoder();

  // The first instruction with its prefixes, or one undecoded byte.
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

  Instruction decode_afresh(std::string_view bytes, Address address);

private:
  class Engine;
  std::unique_ptr<Engine> _engine;
  DecodeCache _cache;
};

} // namespace flagcost::audit
