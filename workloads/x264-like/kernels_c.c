// Every kernel in portable C.
#include "x264-like/kernels.h"

// Not abs(), which is a call into libc when built-in functions are off.
static int magnitude(int value) {
  return value < 0 ? -value : value;
}

static uint8_t to_pixel(int value) {
  return (uint8_t)clamp(value, 0, 255);
}

static inline int sad(const uint8_t* a, const uint8_t* b, int size) {
  int sum = 0;
  for (int y = 0; y < size; ++y, a += STRIDE, b += STRIDE) {
    for (int x = 0; x < size; ++x) {
      sum += magnitude(a[x] - b[x]);
    }
  }
  return sum;
}

static int sad_16x16(const uint8_t* a, const uint8_t* b) {
  return sad(a, b, 16);
}

static int sad_8x8(const uint8_t* a, const uint8_t* b) {
  return sad(a, b, 8);
}

// Each of the one-dimensional transforms works in place on four values that are `step` apart.
static inline void hadamard(int16_t* v, ptrdiff_t step) {
  const int sum01 = v[0] + v[step];
  const int sum23 = v[2 * step] + v[3 * step];
  const int difference01 = v[0] - v[step];
  const int difference23 = v[2 * step] - v[3 * step];
  v[0] = (int16_t)(sum01 + sum23);
  v[step] = (int16_t)(sum01 - sum23);
  v[2 * step] = (int16_t)(difference01 + difference23);
  v[3 * step] = (int16_t)(difference01 - difference23);
}

static inline void dct(int16_t* v, ptrdiff_t step) {
  const int outer_sum = v[0] + v[3 * step];
  const int inner_sum = v[step] + v[2 * step];
  const int outer_difference = v[0] - v[3 * step];
  const int inner_difference = v[step] - v[2 * step];
  v[0] = (int16_t)(outer_sum + inner_sum);
  v[step] = (int16_t)(2 * outer_difference + inner_difference);
  v[2 * step] = (int16_t)(outer_sum - inner_sum);
  v[3 * step] = (int16_t)(outer_difference - 2 * inner_difference);
}

static inline void inverse_dct(int16_t* v, ptrdiff_t step) {
  const int outer_even = v[0] + v[2 * step];
  const int inner_even = v[0] - v[2 * step];
  const int outer_odd = v[step] + (v[3 * step] >> 1);
  const int inner_odd = (v[step] >> 1) - v[3 * step];
  v[0] = (int16_t)(outer_even + outer_odd);
  v[step] = (int16_t)(inner_even + inner_odd);
  v[2 * step] = (int16_t)(inner_even - inner_odd);
  v[3 * step] = (int16_t)(outer_even - outer_odd);
}

static int hadamard_cost_4x4(const uint8_t* a, const uint8_t* b) {
  int16_t block[16];
  for (ptrdiff_t y = 0; y < 4; ++y) {
    for (int x = 0; x < 4; ++x) {
      block[4 * y + x] = (int16_t)(a[y * STRIDE + x] - b[y * STRIDE + x]);
    }
    hadamard(block + 4 * y, 1);
  }
  int sum = 0;
  for (int x = 0; x < 4; ++x) {
    hadamard(block + x, 4);
    for (int y = 0; y < 4; ++y) {
      sum += magnitude(block[4 * y + x]);
    }
  }
  return sum;
}

static inline int satd(const uint8_t* a, const uint8_t* b, int size) {
  int sum = 0;
  for (int y = 0; y < size; y += 4) {
    for (int x = 0; x < size; x += 4) {
      sum += hadamard_cost_4x4(a + y * STRIDE + x, b + y * STRIDE + x);
    }
  }
  return sum / 2;
}

static int satd_16x16(const uint8_t* a, const uint8_t* b) {
  return satd(a, b, 16);
}

static int satd_8x8(const uint8_t* a, const uint8_t* b) {
  return satd(a, b, 8);
}

static void half_pel(uint8_t* restrict out, const uint8_t* in, ptrdiff_t step) {
  for (int y = 0; y < MACROBLOCK; ++y, out += STRIDE, in += STRIDE) {
    for (int x = 0; x < MACROBLOCK; ++x) {
      const int inner = in[x] + in[x + step];
      const int middle = in[x - step] + in[x + 2 * step];
      const int outer = in[x - 2 * step] + in[x + 3 * step];
      out[x] = to_pixel((20 * inner - 5 * middle + outer + 16) >> 5);
    }
  }
}

static inline void average(uint8_t* restrict out, const uint8_t* a, const uint8_t* b, int size) {
  for (int y = 0; y < size; ++y, out += STRIDE, a += STRIDE, b += STRIDE) {
    for (int x = 0; x < size; ++x) {
      out[x] = (uint8_t)((a[x] + b[x] + 1) >> 1);
    }
  }
}

static void average_16x16(uint8_t* out, const uint8_t* a, const uint8_t* b) {
  average(out, a, b, 16);
}

static void average_8x8(uint8_t* out, const uint8_t* a, const uint8_t* b) {
  average(out, a, b, 8);
}

static void predict_down(uint8_t* restrict out, const Neighbours* neighbours) {
  for (int y = 0; y < MACROBLOCK; ++y, out += STRIDE) {
    for (int x = 0; x < MACROBLOCK; ++x) {
      out[x] = neighbours->top[x];
    }
  }
}

static void predict_across(uint8_t* restrict out, const Neighbours* neighbours) {
  for (int y = 0; y < MACROBLOCK; ++y, out += STRIDE) {
    for (int x = 0; x < MACROBLOCK; ++x) {
      out[x] = neighbours->left[y];
    }
  }
}

static void predict_flat(uint8_t* restrict out, const Neighbours* neighbours) {
  int sum = MACROBLOCK;
  for (int i = 0; i < MACROBLOCK; ++i) {
    sum += neighbours->top[i] + neighbours->left[i];
  }
  for (int y = 0; y < MACROBLOCK; ++y, out += STRIDE) {
    for (int x = 0; x < MACROBLOCK; ++x) {
      out[x] = (uint8_t)(sum / (2 * MACROBLOCK));
    }
  }
}

static void predict_blend(uint8_t* restrict out, const Neighbours* neighbours) {
  for (int y = 0; y < MACROBLOCK; ++y, out += STRIDE) {
    for (int x = 0; x < MACROBLOCK; ++x) {
      out[x] = (uint8_t)((neighbours->top[x] + neighbours->left[y] + 1) >> 1);
    }
  }
}

// Storing each block transposed gives the strip its layout.
static void subtract_dct(int16_t* strip, const uint8_t* source, const uint8_t* prediction) {
  for (ptrdiff_t x = 0; x < MACROBLOCK; ++x) {
    int16_t* column = strip + x % 4 * MACROBLOCK + x / 4 * 4;
    for (int y = 0; y < STRIP_HEIGHT; ++y) {
      column[y] = (int16_t)(source[y * STRIDE + x] - prediction[y * STRIDE + x]);
    }
    dct(column, 1);
  }
  for (int i = 0; i < MACROBLOCK; ++i) {
    dct(strip + i, MACROBLOCK);
  }
}

static bool quantise(int16_t* restrict strip, const Quantiser* quantiser) {
  int any = 0;
  for (int i = 0; i < STRIP_SIZE; ++i) {
    const int level = ((magnitude(strip[i]) + quantiser->bias[i]) * quantiser->multiplier[i]) >> 16;
    strip[i] = (int16_t)(strip[i] < 0 ? -level : level);
    any |= level;
  }
  return any != 0;
}

static void dequantise(int16_t* restrict strip, const Quantiser* quantiser) {
  for (int i = 0; i < STRIP_SIZE; ++i) {
    strip[i] = (int16_t)(strip[i] * quantiser->scale[i]);
  }
}

static void add_inverse_dct(uint8_t* pixels, const int16_t* strip) {
  int16_t residual[STRIP_SIZE];
  for (int i = 0; i < MACROBLOCK; ++i) {
    for (int u = 0; u < 4; ++u) {
      residual[u * MACROBLOCK + i] = strip[u * MACROBLOCK + i];
    }
    inverse_dct(residual + i, MACROBLOCK);
  }
  for (ptrdiff_t x = 0; x < MACROBLOCK; ++x) {
    int16_t* column = residual + x % 4 * MACROBLOCK + x / 4 * 4;
    inverse_dct(column, 1);
    for (int y = 0; y < STRIP_HEIGHT; ++y) {
      pixels[y * STRIDE + x] = to_pixel(pixels[y * STRIDE + x] + ((int16_t)(column[y] + 32) >> 6));
    }
  }
}

static inline void deblock(uint8_t* pixels, ptrdiff_t across, ptrdiff_t along, int strength) {
  for (int i = 0; i < MACROBLOCK; ++i, pixels += along) {
    const int p1 = pixels[-2 * across];
    const int p0 = pixels[-across];
    const int q0 = pixels[0];
    const int q1 = pixels[across];
    if (magnitude(p0 - q0) < DEBLOCK_STEP_LIMIT && magnitude(p1 - p0) < DEBLOCK_FLAT_LIMIT &&
        magnitude(q1 - q0) < DEBLOCK_FLAT_LIMIT) {
      const int change = clamp((4 * (q0 - p0) + p1 - q1 + 4) >> 3, -strength, strength);
      pixels[-across] = to_pixel(p0 + change);
      pixels[0] = to_pixel(q0 - change);
    }
  }
}

static void deblock_left(uint8_t* pixels, int strength) {
  deblock(pixels, 1, STRIDE, strength);
}

static void deblock_top(uint8_t* pixels, int strength) {
  deblock(pixels, STRIDE, 1, strength);
}

void install_c_kernels(Kernels* kernels) {
  *kernels = (Kernels){
      .sad = {sad_16x16, sad_8x8},
      .satd = {satd_16x16, satd_8x8},
      .half_pel = half_pel,
      .average = {average_16x16, average_8x8},
      .predict = {predict_down, predict_across, predict_flat, predict_blend},
      .subtract_dct = subtract_dct,
      .quantise = quantise,
      .dequantise = dequantise,
      .add_inverse_dct = add_inverse_dct,
      .deblock = {deblock_left, deblock_top},
  };
}
