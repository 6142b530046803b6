#include "coremark-like/iteration.h"

#include "coremark-like/crc.h"
#include "coremark-like/matrix.h"

enum { COSTLY_RECORD_SPACING = 16, DAMAGE_SPACING = 13 };

typedef struct Scoring {
  Data* data;
  uint16_t salt;
} Scoring;

static uint16_t work_on_matrices(Data* data, uint16_t crc) {
  const size_t order = data->order;
  const size_t entries = order * order;
  const int operand = 1 + (crc & 0xff);
  matrix_add(order, data->left, operand);
  matrix_scale(order, data->product, data->left, operand);
  crc = crc_word(crc, matrix_fold(entries, data->product));
  matrix_times_vector(order, data->product, data->left, data->right);
  crc = crc_word(crc, matrix_fold(order, data->product));
  matrix_multiply(order, data->product, data->left, data->right);
  crc = crc_word(crc, matrix_fold(entries, data->product));
  matrix_multiply_fields(order, data->product, data->left, data->right);
  crc = crc_word(crc, matrix_fold(entries, data->product));
  matrix_add(order, data->left, -operand);
  return crc;
}

static uint16_t scan_into_crc(const Data* data, uint16_t crc) {
  const Tally tally = scan_tokens(data->text, TEXT_SIZE);
  for (int kind = 0; kind < TOKEN_KINDS; ++kind) {
    crc = crc_byte(crc, (uint8_t)tally.tokens[kind]);
  }
  return crc_word(crc, tally.transitions);
}

// A second call undoes the first.
static void toggle_damage(Data* data, uint16_t pattern) {
  for (size_t i = pattern % DAMAGE_SPACING; i < TEXT_SIZE; i += DAMAGE_SPACING) {
    data->text[i] = (char)(data->text[i] ^ (1 + pattern % 31));
  }
}

static uint16_t work_on_text(Data* data, uint16_t pattern) {
  uint16_t crc = scan_into_crc(data, pattern);
  toggle_damage(data, pattern);
  crc = scan_into_crc(data, crc);
  toggle_damage(data, pattern);
  return crc;
}

// The position picks the job, so that every seed does the same number of each.
static uint16_t compute_score(const Record* record, const Scoring* scoring) {
  const uint16_t start = record->key ^ scoring->salt;
  switch (record->position % COSTLY_RECORD_SPACING) {
  case 0:
    return work_on_matrices(scoring->data, start);
  case 1:
    return work_on_text(scoring->data, start);
  default:
    return crc_byte(start, (uint8_t)record->position);
  }
}

static int score(Record* record, const Scoring* scoring) {
  if (!record->scored) {
    record->score = compute_score(record, scoring);
    record->scored = true;
  }
  return record->score;
}

static int compare_scores(Record* left, Record* right, void* scoring) {
  return score(left, scoring) - score(right, scoring);
}

static int compare_positions(Record* left, Record* right, void* unused) {
  (void)unused;
  return left->position - right->position;
}

// Looks for each key and for as many absent ones, turning the list round after each search.
// The salt decides their order.
static uint32_t search_list(Data* data, uint16_t salt) {
  uint32_t distances = 0;
  for (int i = 0; i < LIST_LENGTH; ++i) {
    const uint16_t key = data->records[(i * (salt | 1) + salt / LIST_LENGTH) % LIST_LENGTH].key;
    for (int absent = 0; absent <= 1; ++absent) {
      const int distance = list_find(data->head, (uint16_t)(key + absent));
      distances = distances * 3 + (uint32_t)distance;
      data->head = list_reverse(data->head);
    }
  }
  return distances;
}

uint16_t run_iteration(Data* data, uint16_t salt) {
  Scoring scoring = {data, salt};
  uint16_t crc = crc_word(salt, search_list(data, salt));
  data->head = list_sort(data->head, compare_scores, &scoring);
  for (const Node* node = data->head; node; node = node->next) {
    crc = crc_byte(crc ^ node->record->score, (uint8_t)node->record->position);
    node->record->scored = false;
  }
  crc = crc_word(crc, search_list(data, crc));
  data->head = list_sort(data->head, compare_positions, NULL);
  return crc;
}
