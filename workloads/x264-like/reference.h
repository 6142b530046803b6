// The previous frame, interpolated so that blocks can be fetched at quarter-pixel positions.
#pragma once

#include "x264-like/macroblock.h"

typedef struct Reference {
  const Picture* whole;
  Picture halves[3]; // Half a pixel right, down, and both.
} Reference;

// The picture needs its border extended, and must outlive its use as a reference.
void set_reference(Reference* reference, const Kernels* kernels, const Picture* picture);

// Writes to `out` the block that `motion` leads to from the pixel index `at`.
void copy_displaced(uint8_t* out, const Reference* reference, const Kernels* kernels,
                    BlockSize size, ptrdiff_t at, Motion motion);

// Returns that block in place if it lies on the half-pixel grid, and otherwise in `buffer`.
const uint8_t* view_displaced(uint8_t* buffer, const Reference* reference, const Kernels* kernels,
                              BlockSize size, ptrdiff_t at, Motion motion);
