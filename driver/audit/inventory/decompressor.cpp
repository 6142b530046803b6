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

#include <map>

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

// What one call of a compression library has done.
struct Chunk {
  std::size_t used = 0;
  std::size_t written = 0;
  bool ends_stream = false;
};

// Makes such a call, and keeps the library's state from one to the next.
using Codec = std::function<Chunk(std::string_view input, std::span<char> output)>;

// libarchive takes whatever follows xz or zstd for damage, swallows the first bytes after lz4, and
// drops the last data of a gzip file without its trailer. So these use their own libraries.
class CodecDecompressor : public Decompressor {
public:
  CodecDecompressor(Codec codec, Format format, Bytes& bytes, std::uint64_t start)
      : _codec(std::move(codec)), _format(format), _bytes(bytes), _position(start) {}

  std::size_t read(std::span<char> buffer) override {
    while (!_is_between_streams || start_next_stream()) {
      _bytes.forget_before(_position);
      const Chunk done = _codec(_bytes.at(_position, Bytes::block_size), buffer);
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

private:
  // xz allows zeros between its streams. They are only padding after the other formats too.
  bool start_next_stream() {
    _position = _bytes.skip_zeros(_position).value_or(no_more_bytes);
    const auto next = match_signature(_bytes.at(_position, 32));
    _is_between_streams = !next || next->format != _format;
    return !_is_between_streams;
  }

  static constexpr std::uint64_t no_more_bytes = INT64_MAX;

  Codec _codec;
  Format _format;
  Bytes& _bytes;
  std::uint64_t _position;
  bool _is_between_streams = false;
};

Codec gzip_codec() {
  constexpr int expects_gzip = 16;
  const std::shared_ptr<z_stream> stream(new z_stream{}, [](z_stream* ended) {
    inflateEnd(ended);
    delete ended;
  });
  if (inflateInit2(stream.get(), MAX_WBITS + expects_gzip) != Z_OK) {
    throw std::bad_alloc();
  }
  return [stream](std::string_view input, std::span<char> output) {
    stream->next_in = reinterpret_cast<const Bytef*>(input.data());
    stream->avail_in = static_cast<uInt>(input.size());
    stream->next_out = reinterpret_cast<Bytef*>(output.data());
    stream->avail_out = static_cast<uInt>(output.size());
    const int status = inflate(stream.get(), Z_NO_FLUSH);
    if (status == Z_STREAM_END) {
      inflateReset(stream.get());
    } else if (status != Z_OK && status != Z_BUF_ERROR) {
      fail("is truncated or corrupt: {}", zError(status));
    }
    return Chunk{input.size() - stream->avail_in, output.size() - stream->avail_out,
                 status == Z_STREAM_END};
  };
}

// liblzma reads lzma and lzip too.
Codec xz_codec() {
  const std::shared_ptr<lzma_stream> stream(new lzma_stream{}, [](lzma_stream* ended) {
    lzma_end(ended);
    delete ended;
  });
  return [stream, is_started = false](std::string_view input, std::span<char> output) mutable {
    constexpr std::uint64_t most_memory = std::uint64_t{2} << 30U;
    lzma_ret status = is_started ? LZMA_OK : lzma_auto_decoder(stream.get(), most_memory, 0);
    stream->next_in = reinterpret_cast<const std::uint8_t*>(input.data());
    stream->avail_in = input.size();
    stream->next_out = reinterpret_cast<std::uint8_t*>(output.data());
    stream->avail_out = output.size();
    status = status == LZMA_OK ? lzma_code(stream.get(), LZMA_RUN) : status;
    if (status == LZMA_MEM_ERROR || status == LZMA_MEMLIMIT_ERROR) {
      fail("needs too much memory to decompress; unpack it yourself");
    }
    if (status != LZMA_OK && status != LZMA_STREAM_END) {
      fail("is truncated or corrupt: its data cannot be decompressed");
    }
    is_started = status == LZMA_OK;
    return Chunk{input.size() - stream->avail_in, output.size() - stream->avail_out, !is_started};
  };
}

Codec zstd_codec() {
  const std::shared_ptr<ZSTD_DCtx> context(ZSTD_createDCtx(), ZSTD_freeDCtx);
  return [context](std::string_view input, std::span<char> output) {
    ZSTD_inBuffer from{input.data(), input.size(), 0};
    ZSTD_outBuffer to{output.data(), output.size(), 0};
    const std::size_t status = ZSTD_decompressStream(context.get(), &to, &from);
    if (ZSTD_isError(status) != 0) {
      fail("is truncated or corrupt: {}", ZSTD_getErrorName(status));
    }
    return Chunk{from.pos, to.pos, status == 0};
  };
}

Codec lz4_codec() {
  LZ4F_dctx* created = nullptr;
  if (LZ4F_isError(LZ4F_createDecompressionContext(&created, LZ4F_VERSION)) != 0) {
    throw std::bad_alloc();
  }
  const std::shared_ptr<LZ4F_dctx> context(created, LZ4F_freeDecompressionContext);
  return [context](std::string_view input, std::span<char> output) {
    Chunk done{input.size(), output.size()};
    const std::size_t status = LZ4F_decompress(context.get(), output.data(), &done.written,
                                               input.data(), &done.used, nullptr);
    if (LZ4F_isError(status) != 0) {
      fail("is truncated or corrupt: {}", LZ4F_getErrorName(status));
    }
    done.ends_stream = status == 0;
    return done;
  };
}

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
  static const std::map<Format, Codec (*)()> codecs{
      {Format::gzip, gzip_codec}, {Format::xz, xz_codec},     {Format::lzma, xz_codec},
      {Format::lzip, xz_codec},   {Format::zstd, zstd_codec}, {Format::lz4, lz4_codec}};
  if (codecs.contains(format)) {
    return std::make_unique<CodecDecompressor>(codecs.at(format)(), format, bytes, start);
  }
  if (format == Format::old_lz4) {
    return std::make_unique<OldLz4Decompressor>(bytes, start);
  }
  return std::make_unique<LibarchiveDecompressor>(format, bytes, start);
}

} // namespace flagcost::inventory
