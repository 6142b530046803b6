#include "coremark-like/matrix.h"

void matrix_add(size_t order, int16_t* matrix, int addend) {
  for (size_t i = 0; i < order * order; ++i) {
    matrix[i] = (int16_t)(matrix[i] + addend);
  }
}

void matrix_scale(size_t order, int32_t* out, const int16_t* matrix, int factor) {
  for (size_t i = 0; i < order * order; ++i) {
    out[i] = matrix[i] * factor;
  }
}

void matrix_times_vector(size_t order, int32_t* out, const int16_t* matrix, const int16_t* vector) {
  for (size_t row = 0; row < order; ++row) {
    int32_t sum = 0;
    for (size_t i = 0; i < order; ++i) {
      sum += matrix[row * order + i] * vector[i];
    }
    out[row] = sum;
  }
}

void matrix_multiply(size_t order, int32_t* out, const int16_t* left, const int16_t* right) {
  for (size_t row = 0; row < order; ++row) {
    for (size_t column = 0; column < order; ++column) {
      int32_t sum = 0;
      for (size_t i = 0; i < order; ++i) {
        sum += left[row * order + i] * right[i * order + column];
      }
      out[row * order + column] = sum;
    }
  }
}

void matrix_multiply_fields(size_t order, int32_t* out, const int16_t* left, const int16_t* right) {
  for (size_t row = 0; row < order; ++row) {
    for (size_t column = 0; column < order; ++column) {
      int32_t sum = 0;
      for (size_t i = 0; i < order; ++i) {
        sum += ((left[row * order + i] * right[i * order + column]) >> 3) & 0xff;
      }
      out[row * order + column] = sum;
    }
  }
}

uint32_t matrix_fold(size_t count, const int32_t* values) {
  uint32_t folded = 0;
  for (size_t i = 0; i < count; ++i) {
    folded = folded * 33 + (uint32_t)values[i];
  }
  return folded;
}
