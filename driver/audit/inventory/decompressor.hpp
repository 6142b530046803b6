#pragma once

#include "audit/inventory/content.hpp"

namespace flagcost::inventory {

// Undoes one compression, and tells where its data ends. Streams of the same kind that directly
// follow each other count as one, as they do for the tools.
class Decompressor {
public:
  virtual ~Decompressor() = default;

  // As for Bytes::Fill. Throws Error with a text that continues the file's name.
  virtual std::size_t read(std::span<char> buffer) = 0;
  // The offset after the compressed data, once all has been read.
  virtual std::uint64_t end() const = 0;
};

std::unique_ptr<Decompressor> make_decompressor(Format format, Bytes& bytes, std::uint64_t start);

} // namespace flagcost::inventory
