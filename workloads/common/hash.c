#include "common/hash.h"

#include <string.h>

uint64_t hash_mix(uint64_t value) {
  value = (value ^ (value >> 30)) * 0xbf58476d1ce4e5b9U;
  value = (value ^ (value >> 27)) * 0x94d049bb133111ebU;
  return value ^ (value >> 31);
}

uint64_t hash_number(uint64_t hash, uint64_t number) {
  return hash_mix(hash + 1) ^ number;
}

uint64_t hash_bytes(uint64_t hash, const void* data, size_t size) {
  const uint8_t* bytes = data;
  size_t done = 0;
  for (uint64_t word = 0; size - done >= sizeof word; done += sizeof word) {
    memcpy(&word, bytes + done, sizeof word);
    hash = hash_number(hash, word);
  }
  for (; done < size; ++done) {
    hash = hash_number(hash, bytes[done]);
  }
  return hash_number(hash, size);
}
