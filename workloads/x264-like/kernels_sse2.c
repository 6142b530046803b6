#include "x264-like/kernels.h"

#include <emmintrin.h>

typedef __m128i Vector;
enum { LANES = 8 };
#define TARGET __attribute__((target("sse2")))
#define OP(name) _mm_##name
#define BITS(op) _mm_##op##_si128
#define KERNEL(name) name##_sse2

TARGET static inline Vector load_8(const void* bytes) {
  return _mm_loadl_epi64(bytes);
}

TARGET static inline void store_8(void* bytes, Vector value) {
  _mm_storel_epi64(bytes, value);
}

TARGET static inline Vector load_pixels(const uint8_t* pixels) {
  return _mm_unpacklo_epi8(load_8(pixels), _mm_setzero_si128());
}

TARGET static inline void store_pixels(uint8_t* pixels, Vector words) {
  store_8(pixels, _mm_packus_epi16(words, words));
}

TARGET static inline Vector absolute(Vector words) {
  return _mm_max_epi16(words, _mm_sub_epi16(_mm_setzero_si128(), words));
}

// Adds up 32-bit lanes.
TARGET static inline int sum_lanes(Vector value) {
  value = _mm_add_epi32(value, _mm_srli_si128(value, 8));
  return _mm_cvtsi128_si32(_mm_add_epi32(value, _mm_srli_si128(value, 4)));
}

#include "x264-like/kernels_vector.h"

TARGET static int sad_16x16_sse2(const uint8_t* a, const uint8_t* b) {
  Vector total = _mm_setzero_si128();
  for (int y = 0; y < 16; ++y, a += STRIDE, b += STRIDE) {
    total = _mm_add_epi32(total, _mm_sad_epu8(load_words(a), load_words(b)));
  }
  return sum_lanes(total);
}

TARGET static int sad_8x8_sse2(const uint8_t* a, const uint8_t* b) {
  Vector total = _mm_setzero_si128();
  for (int y = 0; y < 8; ++y, a += STRIDE, b += STRIDE) {
    total = _mm_add_epi32(total, _mm_sad_epu8(load_8(a), load_8(b)));
  }
  return _mm_cvtsi128_si32(total);
}

TARGET static int satd_8x8_sse2(const uint8_t* a, const uint8_t* b) {
  return satd(a, b, 8);
}

TARGET static void average_16x16_sse2(uint8_t* out, const uint8_t* a, const uint8_t* b) {
  for (int y = 0; y < 16; ++y, out += STRIDE, a += STRIDE, b += STRIDE) {
    store_words(out, _mm_avg_epu8(load_words(a), load_words(b)));
  }
}

TARGET static void average_8x8_sse2(uint8_t* out, const uint8_t* a, const uint8_t* b) {
  for (int y = 0; y < 8; ++y, out += STRIDE, a += STRIDE, b += STRIDE) {
    store_8(out, _mm_avg_epu8(load_8(a), load_8(b)));
  }
}

void install_sse2_kernels(Kernels* kernels) {
  install_vector_kernels(kernels);
  kernels->sad[BLOCK_16X16] = sad_16x16_sse2;
  kernels->sad[BLOCK_8X8] = sad_8x8_sse2;
  kernels->satd[BLOCK_8X8] = satd_8x8_sse2;
  kernels->average[BLOCK_16X16] = average_16x16_sse2;
  kernels->average[BLOCK_8X8] = average_8x8_sse2;
}
