// A singly linked list whose nodes point to their records, so that a visit takes two loads.
#pragma once

#include <stdbool.h>
#include <stdint.h>

typedef struct Record {
  uint16_t key;
  uint16_t position; // In the list as it was generated.
  uint16_t score;
  bool scored;
} Record;

typedef struct Node {
  struct Node* next;
  Record* record;
} Node;

// Negative, zero or positive, as for qsort.
typedef int (*Comparison)(Record* left, Record* right, void* context);

// How many nodes come before the first one with this key, or -1 if none has it.
int list_find(const Node* head, uint16_t key);

// Each returns the new head. The sort is a stable merge sort.
Node* list_reverse(Node* head);
Node* list_sort(Node* head, Comparison compare, void* context);
