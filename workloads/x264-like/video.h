// The test clip: a textured background that pans, tiles that move across it, and sensor noise.
#pragma once

#include "x264-like/picture.h"

enum { CLIP_FRAMES = 8 };

typedef struct Clip {
  Picture frames[CLIP_FRAMES];
} Clip;

// Fills the visible pixels. The seed decides textures, places and directions, but not speeds.
void generate_clip(Clip* clip, uint64_t seed);
