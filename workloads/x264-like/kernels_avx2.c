#include "x264-like/kernels.h"

#include <immintrin.h>

typedef __m256i Vector;
enum { LANES = 16 };
#define TARGET __attribute__((target("avx2")))
#define OP(name) _mm256_##name
#define BITS(op) _mm256_##op##_si256
#define KERNEL(name) name##_avx2

TARGET static inline __m128i load_16(const void* bytes) {
  return _mm_loadu_si128(bytes);
}

TARGET static inline Vector load_pixels(const uint8_t* pixels) {
  return _mm256_cvtepu8_epi16(load_16(pixels));
}

TARGET static inline void store_pixels(void* pixels, Vector words) {
  const __m128i high = _mm256_extracti128_si256(words, 1);
  _mm_storeu_si128(pixels, _mm_packus_epi16(_mm256_castsi256_si128(words), high));
}

TARGET static inline Vector absolute(Vector words) {
  return _mm256_abs_epi16(words);
}

// Adds up 32-bit lanes.
TARGET static inline int sum_lanes(Vector value) {
  __m128i sum = _mm_add_epi32(_mm256_castsi256_si128(value), _mm256_extracti128_si256(value, 1));
  sum = _mm_add_epi32(sum, _mm_srli_si128(sum, 8));
  return _mm_cvtsi128_si32(_mm_add_epi32(sum, _mm_srli_si128(sum, 4)));
}

#include "x264-like/kernels_vector.h"

HELPER Vector load_two_rows(const uint8_t* pixels) {
  return _mm256_set_m128i(load_16(pixels + STRIDE), load_16(pixels));
}

TARGET static int sad_16x16_avx2(const uint8_t* a, const uint8_t* b) {
  Vector total = _mm256_setzero_si256();
  for (int y = 0; y < 16; y += 2, a += 2 * STRIDE, b += 2 * STRIDE) {
    total = _mm256_add_epi32(total, _mm256_sad_epu8(load_two_rows(a), load_two_rows(b)));
  }
  return sum_lanes(total);
}

void install_avx2_kernels(Kernels* kernels) {
  install_vector_kernels(kernels);
  kernels->sad[BLOCK_16X16] = sad_16x16_avx2;
}
