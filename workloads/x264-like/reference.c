#include "x264-like/reference.h"

static void interpolate(Picture* out, const Kernels* kernels, const Picture* in, ptrdiff_t step) {
  for (int y = -MACROBLOCK; y <= HEIGHT; y += MACROBLOCK) {
    for (int x = -MACROBLOCK; x <= WIDTH; x += MACROBLOCK) {
      kernels->half_pel(out->pixels + pixel_index(x, y), in->pixels + pixel_index(x, y), step);
    }
  }
}

void set_reference(Reference* reference, const Kernels* kernels, const Picture* picture) {
  reference->whole = picture;
  interpolate(&reference->halves[0], kernels, picture, 1);
  interpolate(&reference->halves[1], kernels, picture, STRIDE);
  interpolate(&reference->halves[2], kernels, &reference->halves[0], STRIDE);
}

// `x` and `y` are in halves of a pixel.
static const uint8_t* on_half_grid(const Reference* reference, ptrdiff_t at, int x, int y) {
  const int phase = (x & 1) + 2 * (y & 1);
  const Picture* picture = phase == 0 ? reference->whole : &reference->halves[phase - 1];
  return picture->pixels + at + (y >> 1) * STRIDE + (x >> 1);
}

void copy_displaced(uint8_t* out, const Reference* reference, const Kernels* kernels,
                    BlockSize size, ptrdiff_t at, Motion motion) {
  kernels->average[size](out, on_half_grid(reference, at, motion.x >> 1, motion.y >> 1),
                         on_half_grid(reference, at, (motion.x + 1) >> 1, (motion.y + 1) >> 1));
}

const uint8_t* view_displaced(uint8_t* buffer, const Reference* reference, const Kernels* kernels,
                              BlockSize size, ptrdiff_t at, Motion motion) {
  if (((motion.x | motion.y) & 1) == 0) {
    return on_half_grid(reference, at, motion.x >> 1, motion.y >> 1);
  }
  copy_displaced(buffer, reference, kernels, size, at, motion);
  return buffer;
}
