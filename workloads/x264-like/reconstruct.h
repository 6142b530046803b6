// Turns macroblocks into pixels. The encoder and the decoder must do this alike.
#pragma once

#include "x264-like/reference.h"

typedef struct Codec {
  Kernels kernels;
  Quantiser quantiser;
  Reference reference;
  uint8_t inner_strength[MACROBLOCKS]; // For deblocking the edges inside each macroblock.
} Codec;

void init_codec(Codec* codec, Cpu cpu);

// The pixels above and to the left of a macroblock, or grey where the picture ends.
Neighbours neighbours_of(const Picture* picture, int number);

// A frame takes these two steps for each macroblock in order. The second overwrites the levels.
void predict_macroblock(const Codec* codec, Picture* picture, int number,
                        const Macroblock* macroblock);
void add_residual(Codec* codec, Picture* picture, int number, Macroblock* macroblock);

// Deblocks the picture and makes it the reference for the next frame.
void finish_frame(Codec* codec, Picture* picture);
