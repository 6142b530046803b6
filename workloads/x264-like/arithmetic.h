// An adaptive binary arithmetic coder with a 32-bit range.
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

// What has been learnt about one kind of decision. Zero means that both values are equally likely.
typedef struct Context {
  int16_t lean; // The chance of a 0, in 4096ths above one half.
} Context;

typedef struct BitWriter {
  uint8_t* bytes;
  size_t capacity;
  size_t size; // Goes on counting past the capacity, when bytes are dropped.
  uint32_t low;
  uint32_t range;
} BitWriter;

typedef struct BitReader {
  const uint8_t* bytes;
  size_t size;
  size_t position; // Goes on counting past the size, when zeros are read.
  uint32_t offset;
  uint32_t range;
} BitReader;

BitWriter start_writing(uint8_t* bytes, size_t capacity);
void write_bit(BitWriter* writer, Context* context, bool bit);

// Returns the size of the stream, or 0 if it did not fit.
size_t finish_writing(BitWriter* writer);

BitReader start_reading(const uint8_t* bytes, size_t size);
bool read_bit(BitReader* reader, Context* context);
