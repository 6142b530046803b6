// Square matrices, stored row by row, with 16-bit entries and 32-bit products. The order is a
// run-time value, as in a general library. Entries within +-4096 cannot overflow up to order 100.
#pragma once

#include <stddef.h>
#include <stdint.h>

void matrix_add(size_t order, int16_t* matrix, int addend);
void matrix_scale(size_t order, int32_t* out, const int16_t* matrix, int factor);
void matrix_times_vector(size_t order, int32_t* out, const int16_t* matrix, const int16_t* vector);
void matrix_multiply(size_t order, int32_t* out, const int16_t* left, const int16_t* right);

// A multiplication that adds up only bits 3 to 10 of each term.
void matrix_multiply_fields(size_t order, int32_t* out, const int16_t* left, const int16_t* right);

// Reduces results to one number that depends on each value and on its place.
uint32_t matrix_fold(size_t count, const int32_t* values);
