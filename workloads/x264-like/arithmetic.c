#include "x264-like/arithmetic.h"

enum { CHANCE_BITS = 12, CERTAIN = 1 << CHANCE_BITS, INERTIA_BITS = 5, MINIMUM_RANGE = 1 << 24 };

static uint32_t range_of_zero(uint32_t range, const Context* context) {
  return (range >> CHANCE_BITS) * (uint32_t)(CERTAIN / 2 + context->lean);
}

// The steps round down to nothing before either value becomes impossible.
static void learn(Context* context, bool bit) {
  const int chance = CERTAIN / 2 + context->lean;
  const int change = bit ? -(chance >> INERTIA_BITS) : (CERTAIN - chance) >> INERTIA_BITS;
  context->lean = (int16_t)(context->lean + change);
}

BitWriter start_writing(uint8_t* bytes, size_t capacity) {
  return (BitWriter){.bytes = bytes, .capacity = capacity, .range = UINT32_MAX};
}

static void emit_byte(BitWriter* writer) {
  if (writer->size < writer->capacity) {
    writer->bytes[writer->size] = (uint8_t)(writer->low >> 24);
  }
  ++writer->size;
  writer->low <<= 8;
}

static void carry(BitWriter* writer) {
  size_t i = writer->size <= writer->capacity ? writer->size : 0;
  while (i > 0 && ++writer->bytes[i - 1] == 0) {
    --i;
  }
}

void write_bit(BitWriter* writer, Context* context, bool bit) {
  const uint32_t split = range_of_zero(writer->range, context);
  if (bit) {
    writer->low += split;
    writer->range -= split;
    if (writer->low < split) {
      carry(writer);
    }
  } else {
    writer->range = split;
  }
  learn(context, bit);
  for (; writer->range < MINIMUM_RANGE; writer->range <<= 8) {
    emit_byte(writer);
  }
}

size_t finish_writing(BitWriter* writer) {
  for (size_t i = 0; i < sizeof writer->low; ++i) {
    emit_byte(writer);
  }
  return writer->size <= writer->capacity ? writer->size : 0;
}

static void take_byte(BitReader* reader) {
  const uint32_t byte = reader->position < reader->size ? reader->bytes[reader->position] : 0;
  ++reader->position;
  reader->offset = reader->offset << 8 | byte;
}

BitReader start_reading(const uint8_t* bytes, size_t size) {
  BitReader reader = {.bytes = bytes, .size = size, .range = UINT32_MAX};
  for (size_t i = 0; i < sizeof reader.offset; ++i) {
    take_byte(&reader);
  }
  return reader;
}

bool read_bit(BitReader* reader, Context* context) {
  const uint32_t split = range_of_zero(reader->range, context);
  const bool bit = reader->offset >= split;
  if (bit) {
    reader->offset -= split;
    reader->range -= split;
  } else {
    reader->range = split;
  }
  learn(context, bit);
  for (; reader->range < MINIMUM_RANGE; reader->range <<= 8) {
    take_byte(reader);
  }
  return bit;
}
