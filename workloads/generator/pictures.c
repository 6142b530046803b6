#include "common/hash.h"
#include "common/random.h"
#include "generator/kinds.h"

#include <inttypes.h>
#include <stdio.h>

static int lattice_point(uint64_t seed, int x, int y) {
  return (int)(hash_mix(seed + ((uint64_t)(uint32_t)x << 32U) + (uint32_t)y) & 0xFFU);
}

// Random values `cell` apart, with slopes between them.
static int smooth_noise(uint64_t seed, int x, int y, int cell) {
  const int across = x % cell;
  const int down = y % cell;
  int sum = 0;
  for (int corner = 0; corner < 4; ++corner) {
    const int right = corner % 2;
    const int below = corner / 2;
    sum += lattice_point(seed, x / cell + right, y / cell + below) *
           (right ? across : cell - across) * (below ? down : cell - down);
  }
  return sum / (cell * cell);
}

// From 0 to 255, with detail at three sizes. The coordinates are not negative.
static int texture(uint64_t seed, int x, int y) {
  return (5 * smooth_noise(seed, x, y, 48) + 2 * smooth_noise(hash_mix(seed), x, y, 12) +
          smooth_noise(~seed, x, y, 3)) /
         8;
}

// A panning background, with discs in front of it that move another way.
static int scene(uint64_t seed, int x, int y, int frame) {
  enum { spacing = 128, radius = 36 };
  const int disc_x = x + 5 * frame / 2;
  const int disc_y = y + 3 * frame;
  const int dx = disc_x % spacing - spacing / 2;
  const int dy = disc_y % spacing - spacing / 2;
  return dx * dx + dy * dy < radius * radius ? texture(seed + 7, disc_x, disc_y)
                                             : texture(seed, x + frame, y + frame / 3);
}

void write_video(uint64_t seed, int64_t frames) {
  enum { width = 352, height = 288 };
  Random grain = {seed};
  printf("YUV4MPEG2 W%d H%d F25:1 Ip A1:1 C420jpeg\n", width, height);
  for (int frame = 0; frame < frames; ++frame) {
    puts("FRAME");
    for (int pixel = 0; pixel < width * height; ++pixel) {
      putchar(20 + scene(seed, pixel % width, pixel / width, frame) * 5 / 6 +
              random_between(&grain, -2, 2));
    }
    for (uint64_t plane = 1; plane <= 2; ++plane) {
      for (int pixel = 0; pixel < width * height / 4; ++pixel) {
        putchar(96 +
                scene(seed + plane, pixel % (width / 2) * 2, pixel / (width / 2) * 2, frame) / 4);
      }
    }
  }
}

void write_picture(uint64_t seed, int64_t side) {
  printf("P6\n%" PRId64 " %" PRId64 "\n255\n", side, side);
  for (int64_t pixel = 0; pixel < side * side; ++pixel) {
    for (uint64_t colour = 0; colour < 3; ++colour) {
      putchar(scene(seed + colour, (int)(pixel % side), (int)(pixel / side), 0));
    }
  }
}
