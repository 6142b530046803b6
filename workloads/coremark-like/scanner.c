#include "coremark-like/scanner.h"

#include <stdbool.h>

typedef enum State {
  START,
  SIGN,
  WHOLE,
  POINT,
  FRACTION,
  EXPONENT_MARK,
  EXPONENT_SIGN,
  EXPONENT,
  HEX_MARK,
  HEX,
  REJECTED
} State;

static bool is_digit(char c) {
  return c >= '0' && c <= '9';
}

static bool is_sign(char c) {
  return c == '+' || c == '-';
}

static State on_digit(char c, State next) {
  return is_digit(c) ? next : REJECTED;
}

static State step(State state, char c) {
  switch (state) {
  case START:
    if (c == '#') {
      return HEX_MARK;
    }
    return is_sign(c) ? SIGN : on_digit(c, WHOLE);
  case SIGN:
    return on_digit(c, WHOLE);
  case WHOLE:
    if (c == '.') {
      return POINT;
    }
    return c == 'e' ? EXPONENT_MARK : on_digit(c, WHOLE);
  case POINT:
    return on_digit(c, FRACTION);
  case FRACTION:
    return c == 'e' ? EXPONENT_MARK : on_digit(c, FRACTION);
  case EXPONENT_MARK:
    return is_sign(c) ? EXPONENT_SIGN : on_digit(c, EXPONENT);
  case EXPONENT_SIGN:
  case EXPONENT:
    return on_digit(c, EXPONENT);
  case HEX_MARK:
  case HEX:
    return c >= 'a' && c <= 'f' ? HEX : on_digit(c, HEX);
  default:
    return REJECTED;
  }
}

static TokenKind kind_ending_in(State state) {
  switch (state) {
  case WHOLE:
    return TOKEN_INTEGER;
  case FRACTION:
    return TOKEN_DECIMAL;
  case EXPONENT:
    return TOKEN_SCIENTIFIC;
  case HEX:
    return TOKEN_HEXADECIMAL;
  default:
    return TOKEN_INVALID;
  }
}

Tally scan_tokens(const char* text, size_t size) {
  Tally tally = {0};
  State state = START;
  for (size_t i = 0; i < size; ++i) {
    if (text[i] == ',') {
      ++tally.tokens[kind_ending_in(state)];
      state = START;
    } else {
      const State next = step(state, text[i]);
      tally.transitions += next != state;
      state = next;
    }
  }
  return tally;
}
