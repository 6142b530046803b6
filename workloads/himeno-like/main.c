// Jacobi's method for a pressure equation, with a stencil of 19 points in single precision. That is
// the kind of work that the Himeno benchmark does, but this shares no code with it.
#include "common/arguments.h"
#include "common/cpu_clock.h"
#include "common/hash.h"
#include "common/random.h"
#include "common/report.h"

#include <flagcost.h>

// A pass updates the inner points of one plane.
enum { PLANES = 33, ROWS = 33, COLUMNS = 65, PLANE = ROWS * COLUMNS, POINTS = PLANES * PLANE };
enum { AXES = 3, OPERATIONS_PER_POINT = 34, PASSES = 20000 };

// Each point has coefficients of its own, as on a curved grid, so most of the work is loading them.
static struct {
  float ahead[AXES][POINTS];
  float behind[AXES][POINTS];
  float twist[AXES][POINTS]; // For the four diagonal neighbours across this axis and the next.
  float source[POINTS];
  float scale[POINTS];
  float openness[POINTS];
} grid;

static float pressures[2][POINTS];
static const int steps[AXES] = {PLANE, COLUMNS, 1};
static const float damping = 0.75F;

static const Program program = {.usage = "himeno-like --seed N [--scale F]"};

// From 0 to 1. It uses up four of the bits.
static float fraction(uint64_t* bits) {
  *bits >>= 4U;
  return (float)(int)(*bits & 15U) / 15;
}

// The weights of a point's neighbours add up to less than 1, so the pressures stay bounded.
static void fill(Random* random) {
  for (int at = 0; at < POINTS; ++at) {
    uint64_t bits = random_next(random);
    for (int axis = 0; axis < AXES; ++axis) {
      grid.ahead[axis][at] = 1 + fraction(&bits) / 8;
      grid.behind[axis][at] = 1 + fraction(&bits) / 8;
      grid.twist[axis][at] = fraction(&bits) / 64;
    }
    grid.source[at] = 1 + fraction(&bits);
    grid.scale[at] = 1.0F / 7;
    grid.openness[at] = 1 - fraction(&bits) / 4;
    pressures[0][at] = pressures[1][at] = 1 + fraction(&bits);
  }
}

static inline float diagonals(const float* p, int one, int other) {
  return p[one + other] - p[one - other] - p[other - one] + p[-one - other];
}

// Returns the sum of the squared changes.
static float relax_plane(int plane, const float* old, float* fresh) {
  float residual = 0;
  for (int row = 1; row < ROWS - 1; ++row) {
    const int start = plane * PLANE + row * COLUMNS;
    for (int at = start + 1; at < start + COLUMNS - 1; ++at) {
      const float* p = old + at;
      const float sum =
          grid.source[at] + grid.ahead[0][at] * p[PLANE] + grid.behind[0][at] * p[-PLANE] +
          grid.ahead[1][at] * p[COLUMNS] + grid.behind[1][at] * p[-COLUMNS] +
          grid.ahead[2][at] * p[1] + grid.behind[2][at] * p[-1] +
          grid.twist[0][at] * diagonals(p, PLANE, COLUMNS) +
          grid.twist[1][at] * diagonals(p, COLUMNS, 1) + grid.twist[2][at] * diagonals(p, 1, PLANE);
      const float change = (sum * grid.scale[at] - *p) * grid.openness[at];
      residual += change * change;
      fresh[at] = *p + damping * change;
    }
  }
  return residual;
}

// Works out the plane again in double precision, one axis at a time.
static void check_plane(int plane, const float* old, const float* fresh) {
  for (int point = 0; point < (ROWS - 2) * (COLUMNS - 2); ++point) {
    const int at =
        plane * PLANE + (1 + point / (COLUMNS - 2)) * COLUMNS + 1 + point % (COLUMNS - 2);
    double sum = grid.source[at];
    for (int axis = 0; axis < AXES; ++axis) {
      const int up = at + steps[axis];
      const int down = at - steps[axis];
      const int side = steps[(axis + 1) % AXES];
      sum += (double)grid.ahead[axis][at] * old[up] + (double)grid.behind[axis][at] * old[down];
      sum += grid.twist[axis][at] *
             ((double)old[up + side] + old[down - side] - old[up - side] - old[down + side]);
    }
    const double wanted = old[at] + (sum * grid.scale[at] - old[at]) * grid.openness[at] * damping;
    require(fresh[at] > wanted * 0.99999 && fresh[at] < wanted * 1.00001, "a pressure is wrong");
  }
}

int main(int argc, char** argv) {
  const Arguments arguments = parse_arguments(&program, argc, argv);
  Random random = {arguments.seed};
  fill(&random);

  const uint64_t wanted = (uint64_t)scaled(&arguments, PASSES);
  uint64_t passes = 0;
  int plane = 0;
  uint64_t old = 0;
  double residual = 0;
  const int64_t start = cpu_nanoseconds();
  for (; flagcost_slice_or("solver", wanted); ++passes) {
    plane = 1 + (int)(passes % (PLANES - 2));
    old = passes / (PLANES - 2) % 2;
    residual += relax_plane(plane, pressures[old], pressures[1 - old]);
  }
  const int64_t elapsed = cpu_nanoseconds() - start;

  require(passes > 0, "the loop made no pass");
  check_plane(plane, pressures[old], pressures[1 - old]);
  const double operations = (double)(passes * OPERATIONS_PER_POINT * (ROWS - 2) * (COLUMNS - 2));
  const Row row = {"solver", "MFLOP/s", 1e3 * operations / (double)elapsed};
  report(&row, 1,
         hash_bytes(hash_bytes(0, &residual, sizeof residual), pressures, sizeof pressures));
  return 0;
}
