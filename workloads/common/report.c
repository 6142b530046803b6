#include "common/report.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

void require(bool condition, const char* failure) {
  if (!condition) {
    fprintf(stderr, "self-check failed: %s\n", failure);
    exit(1);
  }
}

void format_value(char* text, size_t capacity, double value) {
  int decimals = 1;
  for (double shifted = value; shifted > 0 && shifted < 1e4; ++decimals) {
    shifted *= 10;
  }
  snprintf(text, capacity, "%.*f", decimals, value);
}

void report(const Row* rows, size_t count, uint64_t checksum) {
  for (size_t i = 0; i < count; ++i) {
    require(isfinite(rows[i].value) && rows[i].value > 0, "the CPU clock did not advance");
  }
  for (size_t i = 0; i < count; ++i) {
    char value[64];
    format_value(value, sizeof value, rows[i].value);
    printf("%s: %s %s\n", rows[i].name, value, rows[i].unit);
  }
  printf("checksum: %016" PRIx64 "\n", checksum);
  require(fflush(stdout) == 0, "the results cannot be written");
}
