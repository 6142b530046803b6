#include "coremark-like/list.h"

#include <stddef.h>

int list_find(const Node* head, uint16_t key) {
  for (int distance = 0; head; head = head->next, ++distance) {
    if (head->record->key == key) {
      return distance;
    }
  }
  return -1;
}

Node* list_reverse(Node* head) {
  Node* reversed = NULL;
  while (head) {
    Node* rest = head->next;
    head->next = reversed;
    reversed = head;
    head = rest;
  }
  return reversed;
}

static Node* merge(Node* left, Node* right, Comparison compare, void* context) {
  Node* head = NULL;
  Node** tail = &head;
  while (left && right) {
    if (compare(left->record, right->record, context) <= 0) {
      *tail = left;
      left = left->next;
    } else {
      *tail = right;
      right = right->next;
    }
    tail = &(*tail)->next;
  }
  *tail = left ? left : right;
  return head;
}

Node* list_sort(Node* head, Comparison compare, void* context) {
  if (!head || !head->next) {
    return head;
  }
  Node* middle = head;
  for (const Node* ahead = head->next; ahead && ahead->next; ahead = ahead->next->next) {
    middle = middle->next;
  }
  Node* second_half = middle->next;
  middle->next = NULL;
  Node* left = list_sort(head, compare, context);
  Node* right = list_sort(second_half, compare, context);
  return merge(left, right, compare, context);
}
