// All that the iterations work on: about 2 KB. The seed decides values and order, never sizes.
#pragma once

#include "coremark-like/list.h"
#include "coremark-like/scanner.h"

enum {
  LIST_LENGTH = 32,
  MATRIX_ORDER = 10,
  MATRIX_ENTRIES = MATRIX_ORDER * MATRIX_ORDER,
  TOKENS_PER_KIND = 12,
  TOKEN_SIZE = 8, // With its comma.
  TEXT_SIZE = TOKEN_KINDS * TOKENS_PER_KIND * TOKEN_SIZE,
};

typedef struct Data {
  Node* head;
  Node nodes[LIST_LENGTH];
  Record records[LIST_LENGTH];
  size_t order;
  int16_t left[MATRIX_ENTRIES];
  int16_t right[MATRIX_ENTRIES];
  int32_t product[MATRIX_ENTRIES];
  char text[TEXT_SIZE];
} Data;

void generate_data(Data* data, uint64_t seed);
