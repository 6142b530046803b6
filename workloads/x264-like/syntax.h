// Turns macroblocks into binary decisions, and back.
#pragma once

#include "x264-like/arithmetic.h"
#include "x264-like/macroblock.h"

enum { NUMBER_BITS = 12 };

// For an Exp-Golomb code with a sign.
typedef struct NumberModel {
  Context longer[NUMBER_BITS];
  Context digit[NUMBER_BITS];
  Context negative;
} NumberModel;

// The state that both directions keep in step. It is all zeros at the start of a frame.
typedef struct Syntax {
  Motion last_motion; // Vectors are coded as differences from this one.
  Context intra;
  Context split;
  Context mode[2];
  Context strip_coded;
  Context block_coded;
  Context significant[16];
  Context last[16];
  NumberModel motion;
  NumberModel level;
} Syntax;

void write_macroblock(BitWriter* writer, Syntax* syntax, const Macroblock* macroblock);

// Whatever the bytes are, the macroblock is safe to reconstruct.
Macroblock read_macroblock(BitReader* reader, Syntax* syntax);
