// The kernels that SSE2 and AVX2 do alike, on vectors of 16-bit lanes. The including file defines:
//   Vector, LANES       the vector type and its number of lanes
//   TARGET              the attribute that enables the instruction set
//   OP(name), BITS(op)  the intrinsic for an operation on lanes, and on the whole vector
//   KERNEL(name)        a kernel's symbol, so that a profile tells the instruction sets apart
//   load_pixels, store_pixels, absolute, sum_lanes
#pragma once

#include "x264-like/kernels.h"

#include <string.h>

// Left to itself a compiler may call these helpers, and pass their vectors through memory.
#define HELPER TARGET __attribute__((always_inline)) static inline

HELPER Vector load_words(const void* words) {
  return BITS(loadu)(words);
}

HELPER void store_words(void* words, Vector value) {
  BITS(storeu)(words, value);
}

HELPER Vector splat(int value) {
  return OP(set1_epi16)((short)value);
}

HELPER Vector add(Vector a, Vector b) {
  return OP(add_epi16)(a, b);
}

HELPER Vector subtract(Vector a, Vector b) {
  return OP(sub_epi16)(a, b);
}

HELPER Vector clamp_lanes(Vector value, int low, int high) {
  return OP(min_epi16)(OP(max_epi16)(value, splat(low)), splat(high));
}

// Four vectors are the rows of LANES / 4 blocks of 4x4. This transposes each block.
HELPER void transpose_blocks(Vector* v) {
  const Vector first01 = OP(unpacklo_epi16)(v[0], v[1]);
  const Vector first23 = OP(unpacklo_epi16)(v[2], v[3]);
  const Vector second01 = OP(unpackhi_epi16)(v[0], v[1]);
  const Vector second23 = OP(unpackhi_epi16)(v[2], v[3]);
  const Vector first_left = OP(unpacklo_epi32)(first01, first23);
  const Vector first_right = OP(unpackhi_epi32)(first01, first23);
  const Vector second_left = OP(unpacklo_epi32)(second01, second23);
  const Vector second_right = OP(unpackhi_epi32)(second01, second23);
  v[0] = OP(unpacklo_epi64)(first_left, second_left);
  v[1] = OP(unpackhi_epi64)(first_left, second_left);
  v[2] = OP(unpacklo_epi64)(first_right, second_right);
  v[3] = OP(unpackhi_epi64)(first_right, second_right);
}

HELPER void load_differences(Vector* v, const uint8_t* a, const uint8_t* b) {
  for (int y = 0; y < 4; ++y) {
    v[y] = subtract(load_pixels(a + y * STRIDE), load_pixels(b + y * STRIDE));
  }
}

HELPER void hadamard(Vector* v) {
  const Vector sum01 = add(v[0], v[1]);
  const Vector sum23 = add(v[2], v[3]);
  const Vector difference01 = subtract(v[0], v[1]);
  const Vector difference23 = subtract(v[2], v[3]);
  v[0] = add(sum01, sum23);
  v[1] = subtract(sum01, sum23);
  v[2] = add(difference01, difference23);
  v[3] = subtract(difference01, difference23);
}

HELPER void dct(Vector* v) {
  const Vector outer_sum = add(v[0], v[3]);
  const Vector inner_sum = add(v[1], v[2]);
  const Vector outer_difference = subtract(v[0], v[3]);
  const Vector inner_difference = subtract(v[1], v[2]);
  v[0] = add(outer_sum, inner_sum);
  v[1] = add(add(outer_difference, outer_difference), inner_difference);
  v[2] = subtract(outer_sum, inner_sum);
  v[3] = subtract(outer_difference, add(inner_difference, inner_difference));
}

HELPER void inverse_dct(Vector* v) {
  const Vector outer_even = add(v[0], v[2]);
  const Vector inner_even = subtract(v[0], v[2]);
  const Vector outer_odd = add(v[1], OP(srai_epi16)(v[3], 1));
  const Vector inner_odd = subtract(OP(srai_epi16)(v[1], 1), v[3]);
  v[0] = add(outer_even, outer_odd);
  v[1] = add(inner_even, inner_odd);
  v[2] = subtract(inner_even, inner_odd);
  v[3] = subtract(outer_even, outer_odd);
}

// `size` is a multiple of LANES.
HELPER int satd(const uint8_t* a, const uint8_t* b, int size) {
  Vector total = splat(0);
  for (int y = 0; y < size; y += 4) {
    for (int x = 0; x < size; x += LANES) {
      Vector v[4];
      load_differences(v, a + y * STRIDE + x, b + y * STRIDE + x);
      hadamard(v);
      transpose_blocks(v);
      hadamard(v);
      const Vector sum =
          add(add(absolute(v[0]), absolute(v[1])), add(absolute(v[2]), absolute(v[3])));
      total = OP(add_epi32)(total, OP(madd_epi16)(sum, splat(1)));
    }
  }
  return sum_lanes(total) / 2;
}

TARGET static int KERNEL(satd_16x16)(const uint8_t* a, const uint8_t* b) {
  return satd(a, b, 16);
}

TARGET static void KERNEL(half_pel)(uint8_t* out, const uint8_t* in, ptrdiff_t step) {
  for (int y = 0; y < MACROBLOCK; ++y, out += STRIDE, in += STRIDE) {
    for (int x = 0; x < MACROBLOCK; x += LANES) {
      const Vector inner = add(load_pixels(in + x), load_pixels(in + x + step));
      const Vector middle = add(load_pixels(in + x - step), load_pixels(in + x + 2 * step));
      const Vector outer = add(load_pixels(in + x - 2 * step), load_pixels(in + x + 3 * step));
      const Vector fifth = subtract(OP(slli_epi16)(inner, 2), middle);
      const Vector sum = add(OP(mullo_epi16)(fifth, splat(5)), add(outer, splat(16)));
      store_pixels(out + x, OP(srai_epi16)(sum, 5));
    }
  }
}

TARGET static void KERNEL(subtract_dct)(int16_t* strip, const uint8_t* source,
                                        const uint8_t* prediction) {
  for (int x = 0; x < MACROBLOCK; x += LANES) {
    Vector v[4];
    load_differences(v, source + x, prediction + x);
    dct(v);
    transpose_blocks(v);
    dct(v);
    for (ptrdiff_t u = 0; u < 4; ++u) {
      store_words(strip + u * MACROBLOCK + x, v[u]);
    }
  }
}

TARGET static bool KERNEL(quantise)(int16_t* strip, const Quantiser* quantiser) {
  Vector any = splat(0);
  for (int i = 0; i < STRIP_SIZE; i += LANES) {
    const Vector coefficients = load_words(strip + i);
    const Vector signs = OP(srai_epi16)(coefficients, 15);
    const Vector biased = add(absolute(coefficients), load_words(quantiser->bias + i));
    const Vector levels = OP(mulhi_epu16)(biased, load_words(quantiser->multiplier + i));
    store_words(strip + i, subtract(BITS(xor)(levels, signs), signs));
    any = BITS(or)(any, levels);
  }
  return OP(movemask_epi8)(OP(cmpgt_epi16)(any, splat(0))) != 0;
}

TARGET static void KERNEL(dequantise)(int16_t* strip, const Quantiser* quantiser) {
  for (int i = 0; i < STRIP_SIZE; i += LANES) {
    const Vector scales = load_words(quantiser->scale + i);
    store_words(strip + i, OP(mullo_epi16)(load_words(strip + i), scales));
  }
}

TARGET static void KERNEL(add_inverse_dct)(uint8_t* pixels, const int16_t* strip) {
  for (int x = 0; x < MACROBLOCK; x += LANES) {
    Vector v[4];
    for (ptrdiff_t u = 0; u < 4; ++u) {
      v[u] = load_words(strip + u * MACROBLOCK + x);
    }
    inverse_dct(v);
    transpose_blocks(v);
    inverse_dct(v);
    for (int y = 0; y < STRIP_HEIGHT; ++y) {
      uint8_t* row = pixels + y * STRIDE + x;
      store_pixels(row, add(load_pixels(row), OP(srai_epi16)(add(v[y], splat(32)), 6)));
    }
  }
}

HELPER Vector closer_than(int limit, Vector a, Vector b) {
  return OP(cmpgt_epi16)(splat(limit), absolute(subtract(a, b)));
}

// What to add to p0 and take from q0, where the pixels across the edge are p1 p0 | q0 q1.
HELPER Vector edge_change(Vector p1, Vector p0, Vector q0, Vector q1, int strength) {
  const Vector flat =
      BITS(and)(closer_than(DEBLOCK_FLAT_LIMIT, p1, p0), closer_than(DEBLOCK_FLAT_LIMIT, q1, q0));
  const Vector artefact = BITS(and)(flat, closer_than(DEBLOCK_STEP_LIMIT, p0, q0));
  const Vector sum = add(OP(slli_epi16)(subtract(q0, p0), 2), add(subtract(p1, q1), splat(4)));
  return BITS(and)(artefact, clamp_lanes(OP(srai_epi16)(sum, 3), -strength, strength));
}

TARGET static void KERNEL(deblock_top)(uint8_t* pixels, int strength) {
  for (int x = 0; x < MACROBLOCK; x += LANES, pixels += LANES) {
    const Vector p0 = load_pixels(pixels - STRIDE);
    const Vector q0 = load_pixels(pixels);
    const Vector change = edge_change(load_pixels(pixels - 2 * STRIDE), p0, q0,
                                      load_pixels(pixels + STRIDE), strength);
    store_pixels(pixels - STRIDE, add(p0, change));
    store_pixels(pixels, subtract(q0, change));
  }
}

// A lane holds two neighbouring pixels of one row.
TARGET static void KERNEL(deblock_left)(uint8_t* pixels, int strength) {
  for (int first = 0; first < MACROBLOCK; first += LANES, pixels += LANES * STRIDE) {
    uint16_t before[LANES];
    uint16_t after[LANES];
    for (int y = 0; y < LANES; ++y) {
      memcpy(&before[y], pixels + y * STRIDE - 2, 2);
      memcpy(&after[y], pixels + y * STRIDE, 2);
    }
    const Vector p = load_words(before);
    const Vector q = load_words(after);
    const Vector p0 = OP(srli_epi16)(p, 8);
    const Vector q0 = BITS(and)(q, splat(0xff));
    const Vector change =
        edge_change(BITS(and)(p, splat(0xff)), p0, q0, OP(srli_epi16)(q, 8), strength);
    const Vector new_p0 = clamp_lanes(add(p0, change), 0, 255);
    const Vector new_q0 = clamp_lanes(subtract(q0, change), 0, 255);
    uint16_t middle[LANES];
    store_words(middle, BITS(or)(new_p0, OP(slli_epi16)(new_q0, 8)));
    for (int y = 0; y < LANES; ++y) {
      memcpy(pixels + y * STRIDE - 1, &middle[y], 2);
    }
  }
}

static void install_vector_kernels(Kernels* kernels) {
  kernels->satd[BLOCK_16X16] = KERNEL(satd_16x16);
  kernels->half_pel = KERNEL(half_pel);
  kernels->subtract_dct = KERNEL(subtract_dct);
  kernels->quantise = KERNEL(quantise);
  kernels->dequantise = KERNEL(dequantise);
  kernels->add_inverse_dct = KERNEL(add_inverse_dct);
  kernels->deblock[EDGE_LEFT] = KERNEL(deblock_left);
  kernels->deblock[EDGE_TOP] = KERNEL(deblock_top);
}
