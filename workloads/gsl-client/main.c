// Multiplies matrices with the BLAS of the GNU Scientific Library.
#include "common/arguments.h"
#include "common/cpu_clock.h"
#include "common/hash.h"
#include "common/random.h"
#include "common/report.h"

#include <flagcost.h>
#include <gsl/gsl_cblas.h>

// A pass computes a band of the product's rows.
enum { SIDE = 128, BAND = 8, PASSES = 2000 };

// They hold small whole numbers, so the product is exact in any order of its sums.
static double left[SIDE][SIDE];
static double right[SIDE][SIDE];
static double product[SIDE][SIDE];

static const Program program = {.usage = "client --seed N [--scale F]"};

static void check_row(int row) {
  for (int column = 0; column < SIDE; ++column) {
    double sum = 0;
    for (int i = 0; i < SIDE; ++i) {
      sum += left[row][i] * right[i][column];
    }
    require(product[row][column] == sum, "a product is wrong");
  }
}

int main(int argc, char** argv) {
  const Arguments arguments = parse_arguments(&program, argc, argv);
  Random random = {arguments.seed};
  for (int i = 0; i < SIDE * SIDE; ++i) {
    left[i / SIDE][i % SIDE] = random_between(&random, 1, 100);
    right[i / SIDE][i % SIDE] = random_between(&random, -100, 100);
  }

  const uint64_t wanted = (uint64_t)scaled(&arguments, PASSES);
  uint64_t passes = 0;
  int first = 0;
  const int64_t start = cpu_nanoseconds();
  for (; flagcost_slice_or("dgemm", wanted); ++passes) {
    first = (int)(passes * BAND % SIDE);
    cblas_dgemm(CblasRowMajor, CblasNoTrans, CblasNoTrans, BAND, SIDE, SIDE, 1, left[first], SIDE,
                right[0], SIDE, 0, product[first], SIDE);
  }
  const int64_t elapsed = cpu_nanoseconds() - start;

  check_row(first);
  const Row row = {"dgemm", "GFLOP/s", (double)(passes * 2 * BAND * SIDE * SIDE) / (double)elapsed};
  report(&row, 1, hash_bytes(0, product, sizeof product));
  return 0;
}
