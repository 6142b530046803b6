// What the bitstream says about 16x16 pixels.
#pragma once

#include "x264-like/kernels.h"

enum {
  MACROBLOCKS_ACROSS = WIDTH / MACROBLOCK,
  MACROBLOCKS = MACROBLOCKS_ACROSS * (HEIGHT / MACROBLOCK),
  QUADRANTS = 4,
  QUADRANT = MACROBLOCK / 2,
  MOTION_LIMIT = 12 * 4, // Keeps predictions inside the interpolated part of the border.
};

// In quarters of a pixel.
typedef struct Motion {
  int x;
  int y;
} Motion;

typedef enum Prediction { PREDICT_INTRA, PREDICT_WHOLE, PREDICT_QUADRANTS } Prediction;

typedef struct Macroblock {
  Prediction prediction;
  IntraMode intra_mode;
  Motion motion[QUADRANTS]; // PREDICT_WHOLE uses the first.
  bool coded[STRIPS];       // Whether the strip has a level other than zero.
  int16_t levels[STRIPS][STRIP_SIZE];
} Macroblock;

// The index in a picture of the first pixel of a macroblock, counted row by row.
static inline ptrdiff_t macroblock_index(int number) {
  return pixel_index(number % MACROBLOCKS_ACROSS * MACROBLOCK,
                     number / MACROBLOCKS_ACROSS * MACROBLOCK);
}

static inline ptrdiff_t quadrant_offset(int quadrant) {
  return (quadrant / 2 * STRIDE + quadrant % 2) * QUADRANT;
}

static inline ptrdiff_t strip_offset(int strip) {
  return strip * STRIDE * STRIP_HEIGHT;
}
