#include "x264-like/decoder.h"

#include "x264-like/syntax.h"

bool decode_frame(Codec* codec, const Packet* packet, Picture* picture) {
  BitReader reader = start_reading(packet->bytes, packet->size);
  Syntax syntax = {0};
  for (int number = 0; number < MACROBLOCKS; ++number) {
    Macroblock macroblock = read_macroblock(&reader, &syntax);
    predict_macroblock(codec, picture, number, &macroblock);
    add_residual(codec, picture, number, &macroblock);
  }
  finish_frame(codec, picture);
  return reader.position == packet->size;
}
