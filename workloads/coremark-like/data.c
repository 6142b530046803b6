#include "coremark-like/data.h"

#include "common/random.h"

// Fills `order` with the numbers from 0 to count - 1.
static void shuffle(int* order, int count, Random* random) {
  for (int i = 0; i < count; ++i) {
    const int other = random_between(random, 0, i);
    order[i] = i;
    order[i] = order[other];
    order[other] = i;
  }
}

static void generate_list(Data* data, Random* random) {
  int ranks[LIST_LENGTH];
  shuffle(ranks, LIST_LENGTH, random);
  for (int i = 0; i < LIST_LENGTH; ++i) {
    // Keys are distinct and even, so that a search for an odd key walks the whole list.
    const int key = ranks[i] * 2048 + random_between(random, 0, 1023) * 2;
    data->records[i] = (Record){.key = (uint16_t)key, .position = (uint16_t)i};
    data->nodes[i].record = &data->records[i];
    data->nodes[i].next = i + 1 < LIST_LENGTH ? &data->nodes[i + 1] : NULL;
  }
  data->head = data->nodes;
}

static void generate_matrices(Data* data, Random* random) {
  data->order = MATRIX_ORDER;
  for (int i = 0; i < MATRIX_ENTRIES; ++i) {
    data->left[i] = (int16_t)random_between(random, -2000, 2000);
    data->right[i] = (int16_t)random_between(random, -2000, 2000);
  }
}

// In a shape, `d` stands for a digit, `h` for a hexadecimal digit and `s` for a sign.
static char fill_in(char symbol, Random* random) {
  switch (symbol) {
  case 'd':
    return "0123456789"[random_between(random, 0, 9)];
  case 'h':
    return "0123456789abcdef"[random_between(random, 0, 15)];
  case 's':
    return "+-"[random_between(random, 0, 1)];
  default:
    return symbol;
  }
}

static void generate_text(Data* data, Random* random) {
  enum { SHAPES = 2, TOKENS = TOKEN_KINDS * TOKENS_PER_KIND };
  static const char shapes[TOKEN_KINDS][SHAPES][TOKEN_SIZE + 1] = {
      [TOKEN_INTEGER] = {"ddddddd,", "sdddddd,"},    [TOKEN_DECIMAL] = {"dddd.dd,", "sd.dddd,"},
      [TOKEN_SCIENTIFIC] = {"d.ddesd,", "sdddedd,"}, [TOKEN_HEXADECIMAL] = {"#hhhhhh,", "#ddhhdd,"},
      [TOKEN_INVALID] = {"dd.d.dd,", "sddddes,"},
  };
  int order[TOKENS];
  shuffle(order, TOKENS, random);
  char* out = data->text;
  for (int i = 0; i < TOKENS; ++i) {
    for (const char* shape = shapes[order[i] / TOKENS_PER_KIND][order[i] % SHAPES]; *shape;) {
      *out++ = fill_in(*shape++, random);
    }
  }
}

void generate_data(Data* data, uint64_t seed) {
  Random random = {seed};
  generate_list(data, &random);
  generate_matrices(data, &random);
  generate_text(data, &random);
}
