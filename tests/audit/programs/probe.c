// One small function for each construct that some mitigation acts on.
#include <alloca.h>
#include <stdio.h>
#include <string.h>

#define KEPT __attribute__((noinline))

typedef int (*Operation)(int);
struct Operations {
  Operation first;
  Operation second;
};

static int twice(int x) {
  return 2 * x;
}
static int negate(int x) {
  return -x;
}

struct Operations operations = {twice, negate};
Operation volatile chosen = twice;
char* volatile escaped;

KEPT void use(char* buffer) {
  escaped = buffer;
}
KEPT int through_register(int x) {
  return chosen(x) + 1;
}
KEPT int through_memory(const struct Operations* table, int x) {
  return table->second(x) + 1;
}
KEPT int tail_call(Operation operation, int x) {
  return operation(x);
}
KEPT int chase(int** pointers, int index) {
  return index > 0 ? *pointers[index] : 0;
}

KEPT int select_case(int which, int x) {
  switch (which) {
  case 0:
    return through_register(x) + 3;
  case 1:
    return x * 7;
  case 2:
    return x / 3;
  case 3:
    return tail_call(chosen, x) - 1;
  case 4:
    return x ^ 99;
  case 5:
    return x << which;
  default:
    return 0;
  }
}

KEPT int copy_text(const char* text) {
  char buffer[64];
  strcpy(buffer, text);
  use(buffer);
  return buffer[1];
}

KEPT int large_frame(int index) {
  char buffer[50000];
  use(buffer);
  return buffer[index];
}

KEPT int variable_frame(int size) {
  char* buffer = alloca(size);
  use(buffer);
  return buffer[0];
}

int main(int count, char** arguments) {
  int* pointers[] = {&count, &count, &count};
  printf("%d %d\n", select_case(count, 5), through_memory(&operations, count));
  return copy_text(arguments[0]) + large_frame(count) + variable_frame(count) +
         chase(pointers, count);
}
