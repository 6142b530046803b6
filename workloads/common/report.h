// What a workload prints: rows and a checksum, or the reason why it has none to give.
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

typedef struct Row {
  const char* name;
  const char* unit;
  double value;
} Row;

// Unless the condition holds, prints the failure on standard error and exits with status 1.
void require(bool condition, const char* failure);

// Writes a positive number with at least six significant digits and no exponent.
void format_value(char* text, size_t capacity, double value);

// Prints `NAME: VALUE UNIT` for each row, then `checksum: HEX`. Call it after the last self-check.
void report(const Row* rows, size_t count, uint64_t checksum);
