#pragma once

#include "coremark-like/data.h"

// Does one unit of all four kinds of work and returns the CRC of its results. It leaves the inputs
// as it found them, so the same data and salt always give the same CRC.
uint16_t run_iteration(Data* data, uint16_t salt);
