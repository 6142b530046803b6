#include "x264-like/search.h"

enum { WHOLE_PIXEL = 4, HALF_PIXEL = 2, QUARTER_PIXEL = 1, COST_PER_QUARTER_PIXEL = 2 };

typedef struct Pattern {
  int count;
  Motion steps[8];
} Pattern;

static const Pattern hexagon = {6, {{-2, 0}, {-1, -2}, {1, -2}, {2, 0}, {1, 2}, {-1, 2}}};
static const Pattern square = {
    8, {{-1, -1}, {0, -1}, {1, -1}, {-1, 0}, {1, 0}, {-1, 1}, {0, 1}, {1, 1}}};
static const Pattern diamond = {4, {{0, -1}, {-1, 0}, {1, 0}, {0, 1}}};

static int distance(int a, int b) {
  return a < b ? b - a : a - b;
}

static Match evaluate(const Search* search, BlockCost cost, Motion motion) {
  uint8_t buffer[BLOCK_BUFFER_SIZE];
  const uint8_t* block =
      view_displaced(buffer, search->reference, search->kernels, search->size, search->at, motion);
  const int stray = distance(motion.x, search->expected.x) + distance(motion.y, search->expected.y);
  return (Match){motion,
                 cost(search->source->pixels + search->at, block) + COST_PER_QUARTER_PIXEL * stray};
}

// Moves to the best point of the pattern until the centre is best, at most `moves` times.
static Match descend(const Search* search, BlockCost cost, Match best, const Pattern* pattern,
                     int unit, int moves) {
  for (; moves > 0; --moves) {
    const Match centre = best;
    for (int i = 0; i < pattern->count; ++i) {
      const Motion motion = {centre.motion.x + unit * pattern->steps[i].x,
                             centre.motion.y + unit * pattern->steps[i].y};
      if (distance(motion.x, 0) <= MOTION_LIMIT && distance(motion.y, 0) <= MOTION_LIMIT) {
        const Match match = evaluate(search, cost, motion);
        if (match.cost < best.cost) {
          best = match;
        }
      }
    }
    if (best.cost == centre.cost) {
      break;
    }
  }
  return best;
}

static int nearest_whole_pixel(int quarters) {
  return (quarters + HALF_PIXEL) & -WHOLE_PIXEL;
}

Match search_motion(const Search* search) {
  const BlockCost sad = search->kernels->sad[search->size];
  const BlockCost satd = search->kernels->satd[search->size];
  const Motion start = {nearest_whole_pixel(search->expected.x),
                        nearest_whole_pixel(search->expected.y)};
  const Match moving = evaluate(search, sad, start);
  const Match still = evaluate(search, sad, (Motion){0, 0});
  Match best = still.cost < moving.cost ? still : moving;
  best = descend(search, sad, best, &hexagon, WHOLE_PIXEL, 8);
  best = descend(search, sad, best, &square, WHOLE_PIXEL, 1);
  best = evaluate(search, satd, best.motion);
  best = descend(search, satd, best, &diamond, HALF_PIXEL, 2);
  return descend(search, satd, best, &diamond, QUARTER_PIXEL, 2);
}
