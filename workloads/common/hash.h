// The 64-bit hash behind the checksums. It detects accidents and is not cryptographic.
#pragma once

#include <stddef.h>
#include <stdint.h>

// A one-to-one scramble in which each bit of the input affects each bit of the output.
uint64_t hash_mix(uint64_t value);

// Each returns `hash` extended by more data.
uint64_t hash_number(uint64_t hash, uint64_t number);
uint64_t hash_bytes(uint64_t hash, const void* data, size_t size);
