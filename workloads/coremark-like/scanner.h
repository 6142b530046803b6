// A state machine that sorts comma-terminated tokens into kinds of number.
#pragma once

#include <stddef.h>
#include <stdint.h>

typedef enum TokenKind {
  TOKEN_INTEGER,     // -12
  TOKEN_DECIMAL,     // +1.25
  TOKEN_SCIENTIFIC,  // 1.5e-3, 2e8
  TOKEN_HEXADECIMAL, // #1f
  TOKEN_INVALID,
  TOKEN_KINDS
} TokenKind;

typedef struct Tally {
  uint32_t tokens[TOKEN_KINDS];
  uint32_t transitions; // Changes of state within tokens.
} Tally;

// Ignores what follows the last comma.
Tally scan_tokens(const char* text, size_t size);
