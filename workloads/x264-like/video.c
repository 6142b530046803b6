#include "x264-like/video.h"

#include "common/random.h"

#include <string.h>

enum { TILES = 6, TILE_SIZE = 28 };

// Adds random values on a grid of square cells, with linear interpolation between them.
static void add_octave(Picture* texture, int cell_bits, int amplitude, Random* random) {
  const int cell = 1 << cell_bits;
  uint16_t above[PADDED_WIDTH] = {0};
  uint16_t below[PADDED_WIDTH];
  for (int top = -cell; top < PADDED_HEIGHT; top += cell) {
    int right = random_between(random, 0, amplitude);
    for (int x = 0; x < PADDED_WIDTH; x += cell) {
      const int left = right;
      right = random_between(random, 0, amplitude);
      for (int i = 0; i < cell; ++i) {
        below[x + i] = (uint16_t)(left * (cell - i) + right * i);
      }
    }
    for (int y = 0; top >= 0 && y < cell; ++y) {
      uint8_t* row = texture->pixels + (top + y) * STRIDE;
      for (int x = 0; x < PADDED_WIDTH; ++x) {
        const uint16_t blend = (uint16_t)(above[x] * (cell - y) + below[x] * y);
        row[x] = (uint8_t)(row[x] + (blend >> (2 * cell_bits)));
      }
    }
    memcpy(above, below, sizeof above);
  }
}

// Copies a rectangle from a position in the texture that is given in quarter pixels.
static void paint(uint8_t* restrict out, int width, int height, const Picture* texture, int x,
                  int y) {
  const uint8_t* in = texture->pixels + pixel_index(x >> 2, y >> 2);
  const uint8_t right = (uint8_t)(x & 3);
  const uint8_t down = (uint8_t)(y & 3);
  for (int row = 0; row < height; ++row, out += STRIDE, in += STRIDE) {
    for (int i = 0; i < width; ++i) {
      const uint16_t upper = (uint16_t)(in[i] * (4 - right) + in[i + 1] * right);
      const uint16_t lower = (uint16_t)(in[i + STRIDE] * (4 - right) + in[i + STRIDE + 1] * right);
      out[i] = (uint8_t)((uint16_t)(upper * (4 - down) + lower * down + 8) >> 4);
    }
  }
}

static void add_noise(Picture* frame, Random* random) {
  for (int y = 0; y < HEIGHT; ++y) {
    for (int x = 0; x < WIDTH; x += 8) {
      // Eight pixels at once. The texture leaves room for the noise, so nothing carries.
      uint64_t pixels = 0;
      memcpy(&pixels, frame->pixels + pixel_index(x, y), sizeof pixels);
      pixels += random_next(random) & 0x0707070707070707U;
      memcpy(frame->pixels + pixel_index(x, y), &pixels, sizeof pixels);
    }
  }
}

static int either_way(int speed, Random* random) {
  return random_between(random, 0, 1) ? speed : -speed;
}

static void paint_background(Clip* clip, const Picture* texture, Random* random) {
  const int speed_x = either_way(7, random);
  const int speed_y = either_way(3, random);
  for (int t = 0; t < CLIP_FRAMES; ++t) {
    paint(clip->frames[t].pixels + pixel_index(0, 0), WIDTH, HEIGHT, texture, t * speed_x,
          t * speed_y);
  }
}

// Speeds are in pixels a frame. The tile starts far enough from the edges to stay in view.
static void paint_tile(Clip* clip, const Picture* texture, int speed, Random* random) {
  const int margin = speed * CLIP_FRAMES;
  const int x = random_between(random, margin, WIDTH - TILE_SIZE - margin);
  const int y = random_between(random, margin, HEIGHT - TILE_SIZE - margin);
  const int speed_x = either_way(speed, random);
  const int speed_y = either_way(speed / 2, random);
  const int texture_x = 4 * random_between(random, 0, WIDTH - TILE_SIZE);
  const int texture_y = 4 * random_between(random, 0, HEIGHT - TILE_SIZE);
  for (int t = 0; t < CLIP_FRAMES; ++t) {
    paint(clip->frames[t].pixels + pixel_index(x + t * speed_x, y + t * speed_y), TILE_SIZE,
          TILE_SIZE, texture, texture_x, texture_y);
  }
}

void generate_clip(Clip* clip, uint64_t seed) {
  Random random = {seed};
  Picture texture = {0};
  add_octave(&texture, 4, 150, &random);
  add_octave(&texture, 2, 60, &random);
  add_octave(&texture, 1, 36, &random);
  paint_background(clip, &texture, &random);
  for (int tile = 0; tile < TILES; ++tile) {
    paint_tile(clip, &texture, 1 + tile % 4, &random);
  }
  for (int t = 0; t < CLIP_FRAMES; ++t) {
    add_noise(&clip->frames[t], &random);
  }
}
