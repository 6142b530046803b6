// A picture of 8-bit luma samples, with a border into which motion vectors may point.
#pragma once

#include <stddef.h>
#include <stdint.h>

enum {
  WIDTH = 176,
  HEIGHT = 144,
  BORDER = 32,
  PADDED_WIDTH = WIDTH + 2 * BORDER,
  PADDED_HEIGHT = HEIGHT + 2 * BORDER,
  PICTURE_SIZE = PADDED_WIDTH * PADDED_HEIGHT,
  MACROBLOCK = 16,
  BLOCK_BUFFER_SIZE = MACROBLOCK * PADDED_WIDTH, // Holds a macroblock outside a picture.
};

// The distance between rows, in pictures and in block buffers alike.
#define STRIDE ((ptrdiff_t)PADDED_WIDTH)

typedef struct Picture {
  uint8_t pixels[PICTURE_SIZE];
} Picture;

// The index in `pixels` of a position, where (0, 0) is the first visible pixel.
static inline ptrdiff_t pixel_index(int x, int y) {
  return (y + BORDER) * STRIDE + x + BORDER;
}

static inline int clamp(int value, int low, int high) {
  const int raised = value < low ? low : value;
  return raised > high ? high : raised;
}

// Repeats the outermost visible pixels across the border.
void extend_border(Picture* picture);

// The sum of squared differences over the visible pixels.
int64_t squared_error(const Picture* a, const Picture* b);
