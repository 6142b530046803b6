#include "coremark-like/check.h"

#include "common/report.h"
#include "coremark-like/crc.h"
#include "coremark-like/matrix.h"

#include <string.h>

static void check_restored(const Data* data, uint64_t seed) {
  Data fresh;
  generate_data(&fresh, seed);
  require(memcmp(data->left, fresh.left, sizeof fresh.left) == 0 &&
              memcmp(data->right, fresh.right, sizeof fresh.right) == 0,
          "the matrices were not restored");
  require(memcmp(data->text, fresh.text, sizeof fresh.text) == 0, "the text was not restored");
  for (int i = 0; i < LIST_LENGTH; ++i) {
    require(list_find(data->head, fresh.records[i].key) == i, "the list was not restored");
  }
}

static int compare_keys(Record* left, Record* right, void* unused) {
  (void)unused;
  return left->key - right->key;
}

static void check_list(Data* data) {
  data->head = list_reverse(list_sort(data->head, compare_keys, NULL));
  int length = 0;
  for (const Node* node = data->head; node; node = node->next, ++length) {
    require(!node->next || node->record->key > node->next->record->key, "the list is out of order");
  }
  require(length == LIST_LENGTH, "the list lost nodes");
}

// Each column of a product is the left matrix times that column of the right one.
static void check_matrices(Data* data) {
  matrix_multiply(data->order, data->product, data->left, data->right);
  for (size_t column = 0; column < MATRIX_ORDER; ++column) {
    int16_t vector[MATRIX_ORDER];
    int32_t expected[MATRIX_ORDER];
    for (size_t row = 0; row < MATRIX_ORDER; ++row) {
      vector[row] = data->right[row * MATRIX_ORDER + column];
    }
    matrix_times_vector(MATRIX_ORDER, expected, data->left, vector);
    for (size_t row = 0; row < MATRIX_ORDER; ++row) {
      require(data->product[row * MATRIX_ORDER + column] == expected[row],
              "the matrix product is wrong");
    }
  }
}

static void check_scanner(const Data* data) {
  const Tally tally = scan_tokens(data->text, TEXT_SIZE);
  for (int kind = 0; kind < TOKEN_KINDS; ++kind) {
    require(tally.tokens[kind] == TOKENS_PER_KIND, "the state machine miscounts the tokens");
  }
}

static void check_crc(void) {
  uint16_t crc = 0;
  for (const char* c = "123456789"; *c; ++c) {
    crc = crc_byte(crc, (uint8_t)*c);
  }
  require(crc == 0x31c3, "the CRC misses its standard check value");
}

void check_work(Data* data, uint64_t seed) {
  check_restored(data, seed);
  check_list(data);
  check_matrices(data);
  check_scanner(data);
  check_crc();
}
