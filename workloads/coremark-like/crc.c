#include "coremark-like/crc.h"

uint16_t crc_byte(uint16_t crc, uint8_t byte) {
  for (int bit = 7; bit >= 0; --bit) {
    const int feedback = ((crc >> 15) ^ (byte >> bit)) & 1;
    crc = (uint16_t)((crc << 1) ^ (feedback ? 0x1021 : 0));
  }
  return crc;
}

uint16_t crc_word(uint16_t crc, uint32_t word) {
  for (int shift = 24; shift >= 0; shift -= 8) {
    crc = crc_byte(crc, (uint8_t)(word >> shift));
  }
  return crc;
}
