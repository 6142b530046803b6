#include "x264-like/picture.h"

#include <string.h>

// Every copy is small and of constant size, so that compilers inline it and libc takes no part.
void extend_border(Picture* picture) {
  for (int y = 0; y < HEIGHT; ++y) {
    uint8_t* row = picture->pixels + pixel_index(0, y);
    memset(row - BORDER, row[0], BORDER);
    memset(row + WIDTH, row[WIDTH - 1], BORDER);
  }
  for (int x = -BORDER; x < WIDTH + BORDER; x += MACROBLOCK) {
    uint8_t* top = picture->pixels + pixel_index(x, 0);
    uint8_t* bottom = picture->pixels + pixel_index(x, HEIGHT - 1);
    for (int y = 1; y <= BORDER; ++y) {
      memcpy(top - y * STRIDE, top, MACROBLOCK);
      memcpy(bottom + y * STRIDE, bottom, MACROBLOCK);
    }
  }
}

int64_t squared_error(const Picture* a, const Picture* b) {
  int64_t total = 0;
  for (int y = 0; y < HEIGHT; ++y) {
    const ptrdiff_t row = pixel_index(0, y);
    int sum = 0;
    for (int x = 0; x < WIDTH; ++x) {
      const int difference = a->pixels[row + x] - b->pixels[row + x];
      sum += difference * difference;
    }
    total += sum;
  }
  return total;
}
