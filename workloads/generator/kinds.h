// Made-up input for encoders. Integer arithmetic alone makes it the same on every machine.
#pragma once

#include <stdint.h>

// Each writes a whole file to standard output.
void write_audio(uint64_t seed, int64_t seconds);
void write_video(uint64_t seed, int64_t frames);
void write_picture(uint64_t seed, int64_t side);
void write_text(uint64_t seed, int64_t mebibytes);
