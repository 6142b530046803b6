// The table through which every pixel kernel is called. All rows are STRIDE apart, nothing needs
// alignment, and every instruction set gives the same results bit for bit.
#pragma once

#include "x264-like/picture.h"

#include <stdbool.h>

typedef enum Cpu { CPU_C, CPU_SSE2, CPU_AVX2, CPUS } Cpu;
typedef enum BlockSize { BLOCK_16X16, BLOCK_8X8, BLOCK_SIZES } BlockSize;
typedef enum IntraMode { INTRA_DOWN, INTRA_ACROSS, INTRA_FLAT, INTRA_BLEND, INTRA_MODES } IntraMode;
typedef enum Edge { EDGE_LEFT, EDGE_TOP, EDGES } Edge;

// The transforms work on a strip: a row of four 4x4 blocks. The coefficient of block b with
// horizontal frequency u and vertical frequency v is at 16 * u + 4 * b + v.
enum { STRIP_HEIGHT = 4, STRIP_SIZE = 64, STRIPS = 4 };

// The deblocking filter takes a step below the first limit, between sides that are flat to within
// the second, for a coding artefact.
enum { DEBLOCK_STEP_LIMIT = 20, DEBLOCK_FLAT_LIMIT = 7 };

// |level| = (|coefficient| + bias) * multiplier / 65536, and coefficient = level * scale.
typedef struct Quantiser {
  int16_t bias[STRIP_SIZE];
  int16_t multiplier[STRIP_SIZE];
  int16_t scale[STRIP_SIZE];
} Quantiser;

typedef struct Neighbours {
  uint8_t top[MACROBLOCK];
  uint8_t left[MACROBLOCK];
} Neighbours;

typedef int (*BlockCost)(const uint8_t* a, const uint8_t* b);

typedef struct Kernels {
  // The sum of absolute differences, and half that sum after 4x4 Hadamard transforms.
  BlockCost sad[BLOCK_SIZES];
  BlockCost satd[BLOCK_SIZES];

  // The 16x16 samples halfway between `in` and `in + step`, by a six-tap filter.
  void (*half_pel)(uint8_t* out, const uint8_t* in, ptrdiff_t step);
  void (*average[BLOCK_SIZES])(uint8_t* out, const uint8_t* a, const uint8_t* b);

  void (*predict[INTRA_MODES])(uint8_t* out, const Neighbours* neighbours);

  // `quantise` and `dequantise` work in place. The first tells whether any level is not zero.
  void (*subtract_dct)(int16_t* strip, const uint8_t* source, const uint8_t* prediction);
  bool (*quantise)(int16_t* strip, const Quantiser* quantiser);
  void (*dequantise)(int16_t* strip, const Quantiser* quantiser);
  void (*add_inverse_dct)(uint8_t* pixels, const int16_t* strip);

  // Smooths the 16-pixel edge before `pixels`, moving a pixel on each side by at most `strength`.
  void (*deblock[EDGES])(uint8_t* pixels, int strength);
} Kernels;

bool cpu_available(Cpu cpu);

// A kernel that an instruction set lacks comes from the one before it.
Kernels kernels_for(Cpu cpu);

void install_c_kernels(Kernels* kernels);
void install_sse2_kernels(Kernels* kernels);
void install_avx2_kernels(Kernels* kernels);

// The quantiser for a step of 16, which H.264 calls QP 28.
Quantiser make_quantiser(void);
