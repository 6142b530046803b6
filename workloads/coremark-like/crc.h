// CRC-16/XMODEM (polynomial 0x1021), computed one bit at a time and without a table.
#pragma once

#include <stdint.h>

uint16_t crc_byte(uint16_t crc, uint8_t byte);

// Takes the most significant byte first.
uint16_t crc_word(uint16_t crc, uint32_t word);
