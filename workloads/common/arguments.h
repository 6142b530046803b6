// The command line that the workloads share: --seed N [--scale F], and one option of their own.
#pragma once

#include <stdint.h>

typedef struct Program {
  const char* usage;
  const char* own_option; // Takes a value. Null if there is none.
} Program;

typedef struct Arguments {
  uint64_t seed;
  double scale;
  const char* own_value; // Null unless given.
} Arguments;

// Rejects a command line that it does not understand in full.
Arguments parse_arguments(const Program* program, int argc, char** argv);

// Prints the problem and the usage on standard error and exits with status 2.
void reject_argument(const Program* program, const char* argument, const char* problem);

// `count` times the scale, rounded, and at least 1.
int64_t scaled(const Arguments* arguments, int count);
