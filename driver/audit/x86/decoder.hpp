#pragma once

#include "audit/x86/instruction.hpp"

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
  Instruction decode(std::string_view bytes, Address address);

private:
  class Engine;
  std::unique_ptr<Engine> _engine;
};

} // namespace flagcost::audit
