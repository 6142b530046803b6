#include "audit/inventory/decompressor.hpp"

#include "audit/inventory/archive_reader.hpp"
#include "audit/inventory/signatures.hpp"
#include "base/support/error.hpp"

#include <lz4.h>
#include <lz4frame.h>
#include <lzma.h>
#define ZLIB_CONST
#include <zlib.h>
#include <zstd.h>

namespace flagcost::inventory {
namespace {

class LibarchiveDecompressor : public Decompressor {
public:
  LibarchiveDecompressor(Format format, Bytes& bytes, std::uint64_t start)
      : _reader(format, bytes, start), _is_empty(!_reader.next_member()) {}

  std::size_t read(std::span<char> buffer) override { return _is_empty ? 0 : _reader.read(buffer); }
  std::uint64_t end() const override { return _reader.end(); }

private:
  ArchiveReader _reader;
  bool _is_empty;
};

// libarchive takes whatever follows xz or zstd for damage, swallows the first bytes after lz4, and
// drops the last data of a gzip file without its trailer. So these use their own libraries.
class StepwiseDecompressor : public Decompressor {
public:
  StepwiseDecompressor(Format format, Bytes& bytes, std::uint64_t start)
      : _format(format), _bytes(bytes), _position(start) {}

  std::size_t read(std::span<char> buffer) override {
    while (!_is_between_streams || start_next_stream()) {
      _bytes.forget_before(_position);
      const Step done = step(_bytes.at(_position, Bytes::block_size), buffer);
      _position += done.used;
      _is_between_streams = done.ends_stream;
      if (done.written > 0) {
        return done.written;
      }
      if (done.used == 0 && !done.ends_stream) {
        fail("is truncated: its compressed data breaks off");
      }
    }
    return 0;
  }

  std::uint64_t end() const override { return _position; }

protected:
  struct Step {
    std::size_t used = 0;
    std::size_t written = 0;
    bool ends_stream = false;
  };

  virtual Step step(std::string_view input, std::span<char> output) = 0;

private:
  // xz allows zeros between its streams. They are only padding after the other formats too.
  bool start_next_stream() {
    _position = _bytes.skip_zeros(_position).value_or(no_more_bytes);
    const auto next = match_signature(_bytes.at(_position, 32));
    _is_between_streams = !next || next->format != _format;
    return !_is_between_streams;
  }

  static constexpr std::uint64_t no_more_bytes = INT64_MAX;

  Format _format;
  Bytes& _bytes;
  std::uint64_t _position;
  bool _is_between_streams = false;
};

class GzipDecompressor : public StepwiseDecompressor {
public:
  GzipDecompressor(Bytes& bytes, std::uint64_t start)
      : StepwiseDecompressor(Format::gzip, bytes, start) {
    constexpr int expects_gzip = 16;
    if (inflateInit2(&_stream, MAX_WBITS + expects_gzip) != Z_OK) {
      throw std::bad_alloc();
    }
  }
  ~GzipDecompressor() override { inflateEnd(&_stream); }

private:
  Step step(std::string_view input, std::span<char> output) override {
    _stream.next_in = reinterpret_cast<const Bytef*>(input.data());
    _stream.avail_in = static_cast<uInt>(input.size());
    _stream.next_out = reinterpret_cast<Bytef*>(output.data());
    _stream.avail_out = static_cast<uInt>(output.size());
    const int status = inflate(&_stream, Z_NO_FLUSH);
    if (status != Z_OK && status != Z_BUF_ERROR && status != Z_STREAM_END) {
      fail("is truncated or corrupt: {}", zError(status));
    }
    const Step done{input.size() - _stream.avail_in, output.size() - _stream.avail_out,
                    status == Z_STREAM_END};
    if (done.ends_stream) {
      inflateReset(&_stream);
    }
    return done;
  }

  z_stream _stream{};
};

// liblzma reads lzma and lzip too.
class XzDecompressor : public StepwiseDecompressor {
public:
  using StepwiseDecompressor::StepwiseDecompressor;
  ~XzDecompressor() override { lzma_end(&_stream); }

private:
  Step step(std::string_view input, std::span<char> output) override {
    constexpr std::uint64_t most_memory = std::uint64_t{2} << 30U;
    lzma_ret status = _is_started ? LZMA_OK : lzma_auto_decoder(&_stream, most_memory, 0);
    _stream.next_in = reinterpret_cast<const std::uint8_t*>(input.data());
    _stream.avail_in = input.size();
    _stream.next_out = reinterpret_cast<std::uint8_t*>(output.data());
    _stream.avail_out = output.size();
    status = status == LZMA_OK ? lzma_code(&_stream, LZMA_RUN) : status;
    if (status == LZMA_MEM_ERROR || status == LZMA_MEMLIMIT_ERROR) {
      fail("needs too much memory to decompress; unpack it yourself");
    }
    if (status != LZMA_OK && status != LZMA_STREAM_END) {
      fail("is truncated or corrupt: its data cannot be decompressed");
    }
    _is_started = status == LZMA_OK;
    return {input.size() - _stream.avail_in, output.size() - _stream.avail_out, !_is_started};
  }

  lzma_stream _stream{};
  bool _is_started = false;
};

class ZstdDecompressor : public StepwiseDecompressor {
public:
  using StepwiseDecompressor::StepwiseDecompressor;

private:
  Step step(std::string_view input, std::span<char> output) override {
    ZSTD_inBuffer from{input.data(), input.size(), 0};
    ZSTD_outBuffer to{output.data(), output.size(), 0};
    const std::size_t status = ZSTD_decompressStream(_context.get(), &to, &from);
    if (ZSTD_isError(status) != 0) {
      fail("is truncated or corrupt: {}", ZSTD_getErrorName(status));
    }
    return {from.pos, to.pos, status == 0};
  }

  std::unique_ptr<ZSTD_DCtx, std::size_t (*)(ZSTD_DCtx*)> _context{ZSTD_createDCtx(),
                                                                   ZSTD_freeDCtx};
};

class Lz4Decompressor : public StepwiseDecompressor {
public:
  Lz4Decompressor(Bytes& bytes, std::uint64_t start)
      : StepwiseDecompressor(Format::lz4, bytes, start) {
    if (LZ4F_isError(LZ4F_createDecompressionContext(&_context, LZ4F_VERSION)) != 0) {
      throw std::bad_alloc();
    }
  }
  ~Lz4Decompressor() override { LZ4F_freeDecompressionContext(_context); }

private:
  Step step(std::string_view input, std::span<char> output) override {
    Step done{input.size(), output.size()};
    const std::size_t status =
        LZ4F_decompress(_context, output.data(), &done.written, input.data(), &done.used, nullptr);
    if (LZ4F_isError(status) != 0) {
      fail("is truncated or corrupt: {}", LZ4F_getErrorName(status));
    }
    done.ends_stream = status == 0;
    return done;
  }

  LZ4F_dctx* _context = nullptr;
};

// After the magic, each block has its size before it. Nothing marks the end, so the data ends where
// four bytes can be no such size.
class OldLz4Decompressor : public Decompressor {
public:
  OldLz4Decompressor(Bytes& bytes, std::uint64_t start)
      : _bytes(bytes), _magic(bytes.at(start, 4)), _position(start) {}

  std::size_t read(std::span<char> buffer) override {
    while (_unread.empty()) {
      _bytes.forget_before(_position);
      const std::string_view field = _bytes.at(_position, 4);
      const std::uint64_t size = little_endian(field, 0, 4);
      if (field == _magic) {
        _position += 4;
      } else if (field.size() < 4 || size == 0 || size > LZ4_COMPRESSBOUND(largest_block)) {
        return 0;
      } else {
        read_block(size);
      }
    }
    const std::size_t size = _unread.copy(buffer.data(), buffer.size());
    _unread.remove_prefix(size);
    return size;
  }

  std::uint64_t end() const override { return _position; }

private:
  static constexpr std::size_t largest_block = std::size_t{8} << 20U;

  void read_block(std::size_t size) {
    constexpr std::size_t best_ratio = 255;
    const std::string_view input = _bytes.at(_position + 4, size);
    _block.resize(std::min(largest_block, size * best_ratio));
    const int written =
        LZ4_decompress_safe(input.data(), _block.data(), static_cast<int>(input.size()),
                            static_cast<int>(_block.size()));
    if (input.size() < size || written < 0) {
      fail("is truncated or corrupt: its data cannot be decompressed");
    }
    _unread = std::string_view(_block).substr(0, static_cast<std::size_t>(written));
    _position += 4 + size;
  }

  Bytes& _bytes;
  std::string _magic;
  std::uint64_t _position;
  std::string _block;
  std::string_view _unread; // of the block
};

} // namespace

std::unique_ptr<Decompressor> make_decompressor(Format format, Bytes& bytes, std::uint64_t start) {
  if (format == Format::gzip) {
    return std::make_unique<GzipDecompressor>(bytes, start);
  }
  if (format == Format::xz || format == Format::lzma || format == Format::lzip) {
    return std::make_unique<XzDecompressor>(format, bytes, start);
  }
  if (format == Format::zstd) {
    return std::make_unique<ZstdDecompressor>(format, bytes, start);
  }
  if (format == Format::lz4) {
    return std::make_unique<Lz4Decompressor>(bytes, start);
  }
  if (format == Format::old_lz4) {
    return std::make_unique<OldLz4Decompressor>(bytes, start);
  }
  return std::make_unique<LibarchiveDecompressor>(format, bytes, start);
}

} // namespace flagcost::inventory
