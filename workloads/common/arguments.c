#include "common/arguments.h"

#include <errno.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

void reject_argument(const Program* program, const char* argument, const char* problem) {
  fprintf(stderr, "'%s' %s\nusage: %s\n", argument, problem, program->usage);
  exit(2);
}

static bool consists_of(const char* text, const char* characters) {
  return text[0] != '\0' && text[strspn(text, characters)] == '\0';
}

static uint64_t parse_seed(const Program* program, const char* text) {
  errno = 0;
  const uint64_t seed = strtoull(text, NULL, 10);
  if (errno != 0 || !consists_of(text, "0123456789")) {
    reject_argument(program, text, "is not a whole number from 0 to 2^64 - 1");
  }
  return seed;
}

static double parse_scale(const Program* program, const char* text) {
  char* end = NULL;
  const double scale = strtod(text, &end);
  if (*end != '\0' || !consists_of(text, "0123456789.eE+-") || scale <= 0 || scale > 1e6) {
    reject_argument(program, text, "is not a decimal number above 0 and up to 1000000");
  }
  return scale;
}

Arguments parse_arguments(const Program* program, int argc, char** argv) {
  Arguments arguments = {.scale = 1};
  bool seeded = false;
  for (int i = 1; i < argc; i += 2) {
    const char* option = argv[i];
    const bool is_seed = strcmp(option, "--seed") == 0;
    const bool is_scale = strcmp(option, "--scale") == 0;
    const bool is_own = program->own_option && strcmp(option, program->own_option) == 0;
    if (!is_seed && !is_scale && !is_own) {
      reject_argument(program, option, "is not an option");
    } else if (i + 1 == argc) {
      reject_argument(program, option, "needs a value");
    } else if (is_seed) {
      arguments.seed = parse_seed(program, argv[i + 1]);
      seeded = true;
    } else if (is_scale) {
      arguments.scale = parse_scale(program, argv[i + 1]);
    } else {
      arguments.own_value = argv[i + 1];
    }
  }
  if (!seeded) {
    reject_argument(program, "--seed", "is required");
  }
  return arguments;
}

int64_t scaled(const Arguments* arguments, int count) {
  const int64_t halves = (int64_t)(2 * arguments->scale * count);
  return halves < 1 ? 1 : (halves + 1) / 2;
}
