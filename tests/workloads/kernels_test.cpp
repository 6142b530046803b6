// Every kernel of every instruction set against its definition, written as plainly as possible.
#include "workloads/workload_code.hpp"

#include "helpers/catch.hpp"
#include "helpers/helpers.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <functional>
#include <vector>

namespace {

// Pixels around a block at an odd address. Comparing whole canvases also catches stray writes.
struct Canvas {
  uint8_t& at(int x, int y) { return bytes.at(static_cast<size_t>((y + 3) * STRIDE + x + 5)); }
  uint8_t* block() { return &at(0, 0); }
  bool operator==(const Canvas&) const = default;

  std::vector<uint8_t> bytes = std::vector<uint8_t>(22 * STRIDE);
};

void for_each_pixel(int width, int height, const std::function<void(int, int)>& visit) {
  for (int y = 0; y < height; ++y) {
    for (int x = 0; x < width; ++x) {
      visit(x, y);
    }
  }
}

uint8_t saturated(double value) {
  return static_cast<uint8_t>(std::clamp(std::floor(value), 0.0, 255.0));
}

enum class Texture : uint8_t { noise, two_tone, black, white, smooth, near_black, near_white };

Canvas make_canvas(Texture texture, Random& random) {
  // The lowest value, the step between values and the number of steps.
  constexpr std::array<std::array<int, 3>, 7> ranges{
      {{0, 1, 255}, {0, 255, 1}, {0, 0, 0}, {255, 0, 0}, {100, 1, 24}, {0, 1, 7}, {248, 1, 7}}};
  const auto range = ranges.at(static_cast<size_t>(texture));
  Canvas canvas;
  for_each_pixel(24, 22, [&](int x, int y) {
    canvas.at(x - 4, y - 3) = saturated(range[0] + range[1] * random_between(&random, 0, range[2]));
  });
  return canvas;
}

Canvas inverse_of(Canvas canvas) {
  for_each_pixel(16, 16, [&](int x, int y) { canvas.at(x, y) = saturated(255 - canvas.at(x, y)); });
  return canvas;
}

// Pairs each texture with another of its kind, and with its inverse for the largest differences.
void for_each_case(const std::function<void(const Kernels&, Canvas&, Canvas&)>& check) {
  for (const Cpu cpu : {CPU_C, CPU_SSE2, CPU_AVX2}) {
    Random random{3};
    for (int trial = 0; cpu_available(cpu) && trial < 7 * 12; ++trial) {
      CAPTURE(cpu, trial);
      const auto texture = static_cast<Texture>(trial % 7);
      Canvas a = make_canvas(texture, random);
      Canvas b = trial % 2 == 0 ? make_canvas(texture, random) : inverse_of(a);
      check(kernels_for(cpu), a, b);
    }
  }
}

using Basis = std::array<std::array<int, 4>, 4>;
constexpr Basis hadamard_basis{{{1, 1, 1, 1}, {1, -1, 1, -1}, {1, 1, -1, -1}, {1, -1, -1, 1}}};
constexpr Basis dct_basis{{{1, 1, 1, 1}, {2, 1, -1, -2}, {1, -1, -1, 1}, {1, -2, 2, -1}}};

int entry(const Basis& basis, int frequency, int position) {
  return basis.at(static_cast<size_t>(frequency % 4)).at(static_cast<size_t>(position % 4));
}

// The coefficient (x % 4, y % 4) of the difference over the 4x4 block that holds (x, y).
int coefficient(const Basis& basis, Canvas& a, Canvas& b, int x, int y) {
  int sum = 0;
  for_each_pixel(4, 4, [&](int i, int j) {
    const int difference = a.at(x / 4 * 4 + i, y / 4 * 4 + j) - b.at(x / 4 * 4 + i, y / 4 * 4 + j);
    sum += entry(basis, x, i) * entry(basis, y, j) * difference;
  });
  return sum;
}

using Strip = std::array<int16_t, STRIP_SIZE>;

int16_t& in_strip(Strip& strip, int block, int u, int v) {
  const int index = 16 * u + 4 * block + v;
  return strip.at(static_cast<size_t>(index));
}

// One output of the inverse transform, in which the weights of one half round down.
int inverse_at(int position, const std::function<int(int)>& input) {
  int sum = 0;
  for (int frequency = 0; frequency < 4; ++frequency) {
    const int weight = entry(dct_basis, frequency, position);
    const bool halved = frequency % 2 == 1 && std::abs(weight) == 1;
    sum += (weight < 0 ? -1 : 1) * (halved ? input(frequency) >> 1 : input(frequency));
  }
  return sum;
}

void deblock_line(int p1, uint8_t& p0, uint8_t& q0, int q1, int strength) {
  if (std::abs(p0 - q0) < 20 && std::max(std::abs(p1 - p0), std::abs(q1 - q0)) < 7) {
    const double wanted = std::floor((q0 - p0) / 2.0 + (p1 - q1) / 8.0 + 0.5);
    const double change = std::clamp<double>(wanted, -strength, strength);
    p0 = saturated(p0 + change);
    q0 = saturated(q0 - change);
  }
}

} // namespace

// The other cases try only the kernels that this processor can run.
TEST_CASE("this processor can run all the kernels") {
  if (!cpu_available(CPU_AVX2)) {
    flagcost::test::skip("the processor has no AVX2, so those kernels are not tested");
  }
  CHECK(cpu_available(CPU_SSE2));
}

TEST_CASE("each instruction set brings its own kernels") {
  for (const auto& [lower, higher] : {std::pair{CPU_C, CPU_SSE2}, {CPU_SSE2, CPU_AVX2}}) {
    const Kernels a = kernels_for(lower);
    const Kernels b = kernels_for(higher);
    CHECK(a.sad[BLOCK_16X16] != b.sad[BLOCK_16X16]);
    CHECK(a.satd[BLOCK_16X16] != b.satd[BLOCK_16X16]);
    CHECK(a.half_pel != b.half_pel);
    CHECK(a.subtract_dct != b.subtract_dct);
    CHECK(a.deblock[EDGE_TOP] != b.deblock[EDGE_TOP]);
  }
}

TEST_CASE("SAD, SATD and averaging match their definitions") {
  for_each_case([](const Kernels& kernels, Canvas& a, Canvas& b) {
    for (const BlockSize size : {BLOCK_16X16, BLOCK_8X8}) {
      const int side = size == BLOCK_16X16 ? 16 : 8;
      int differences = 0;
      int coefficients = 0;
      Canvas expected;
      for_each_pixel(side, side, [&](int x, int y) {
        differences += std::abs(a.at(x, y) - b.at(x, y));
        coefficients += std::abs(coefficient(hadamard_basis, a, b, x, y));
        expected.at(x, y) = saturated((a.at(x, y) + b.at(x, y)) / 2.0 + 0.5);
      });
      REQUIRE(kernels.sad[size](a.block(), b.block()) == differences);
      REQUIRE(kernels.satd[size](a.block(), b.block()) == coefficients / 2);
      Canvas out;
      kernels.average[size](out.block(), a.block(), b.block());
      REQUIRE(out == expected);
    }
  });
}

TEST_CASE("half-pixel interpolation matches the six-tap filter") {
  for_each_case([](const Kernels& kernels, Canvas& in, Canvas&) {
    for (const int down : {0, 1}) {
      Canvas expected;
      for_each_pixel(16, 16, [&](int x, int y) {
        double sum = 0;
        int offset = -2;
        for (const int tap : {1, -5, 20, 20, -5, 1}) {
          sum += tap * in.at(x + offset * (1 - down), y + offset * down);
          ++offset;
        }
        expected.at(x, y) = saturated(sum / 32 + 0.5);
      });
      Canvas out;
      kernels.half_pel(out.block(), in.block(), down ? STRIDE : 1);
      REQUIRE(out == expected);
    }
  });
}

TEST_CASE("intra prediction matches its definitions") {
  for_each_case([](const Kernels& kernels, Canvas& top, Canvas& left) {
    Neighbours neighbours{};
    double mean = 0;
    for (int i = 0; i < 16; ++i) {
      neighbours.top[i] = top.at(i, 0);
      neighbours.left[i] = left.at(0, i);
      mean += (top.at(i, 0) + left.at(0, i)) / 32.0;
    }
    std::array<Canvas, INTRA_MODES> expected;
    for_each_pixel(16, 16, [&](int x, int y) {
      expected[INTRA_DOWN].at(x, y) = top.at(x, 0);
      expected[INTRA_ACROSS].at(x, y) = left.at(0, y);
      expected[INTRA_FLAT].at(x, y) = saturated(mean + 0.5);
      expected[INTRA_BLEND].at(x, y) = saturated((top.at(x, 0) + left.at(0, y)) / 2.0 + 0.5);
    });
    for (size_t mode = 0; mode < INTRA_MODES; ++mode) {
      Canvas out;
      kernels.predict[mode](out.block(), &neighbours);
      REQUIRE(out == expected[mode]);
    }
  });
}

TEST_CASE("the transform, the quantiser and their inverses match their definitions") {
  const Quantiser quantiser = make_quantiser();
  for_each_case([&](const Kernels& kernels, Canvas& source, Canvas& prediction) {
    Strip strip{};
    Strip expected{};
    for_each_pixel(16, 4, [&](int x, int y) {
      in_strip(expected, x / 4, x % 4, y) =
          static_cast<int16_t>(coefficient(dct_basis, source, prediction, x, y));
    });
    kernels.subtract_dct(strip.data(), source.block(), prediction.block());
    REQUIRE(strip == expected);

    for (size_t i = 0; i < STRIP_SIZE; ++i) {
      const double biased = expected[i] + std::copysign(quantiser.bias[i], expected[i]);
      expected[i] = static_cast<int16_t>(biased * quantiser.multiplier[i] / 65536);
    }
    REQUIRE(kernels.quantise(strip.data(), &quantiser) == (expected != Strip{}));
    REQUIRE(strip == expected);

    for (size_t i = 0; i < STRIP_SIZE; ++i) {
      expected[i] = static_cast<int16_t>(expected[i] * quantiser.scale[i]);
    }
    kernels.dequantise(strip.data(), &quantiser);
    REQUIRE(strip == expected);

    // Odd values exercise the rounding, which multiples of the scale never do.
    for (size_t i = 0; i < STRIP_SIZE; i += 3) {
      strip[i] |= 1;
    }
    Canvas reconstruction = prediction;
    double error = 0;
    for_each_pixel(16, 4, [&](int x, int y) {
      const int residual = inverse_at(y, [&](int v) {
        return inverse_at(x, [&](int u) { return in_strip(strip, x / 4, u, v); });
      });
      reconstruction.at(x, y) = saturated(prediction.at(x, y) + residual / 64.0 + 0.5);
      error += std::pow(reconstruction.at(x, y) - source.at(x, y), 2) / (16 * 4);
    });
    kernels.add_inverse_dct(prediction.block(), strip.data());
    REQUIRE(prediction == reconstruction);
    REQUIRE(std::sqrt(error) < 16 * 2.0 / 3); // The dead zone is two thirds of a step.
  });
}

TEST_CASE("deblocking matches its definition") {
  int changed = 0;
  for_each_case([&](const Kernels& kernels, Canvas& in, Canvas&) {
    for (const int strength : {1, 3, 20}) {
      std::array<Canvas, EDGES> expected{in, in};
      for (int i = 0; i < 16; ++i) {
        Canvas& left = expected[EDGE_LEFT];
        Canvas& top = expected[EDGE_TOP];
        deblock_line(left.at(-2, i), left.at(-1, i), left.at(0, i), left.at(1, i), strength);
        deblock_line(top.at(i, -2), top.at(i, -1), top.at(i, 0), top.at(i, 1), strength);
      }
      for (size_t edge = 0; edge < EDGES; ++edge) {
        Canvas out = in;
        kernels.deblock[edge](out.block(), strength);
        REQUIRE(out == expected[edge]);
        changed += out != in;
      }
    }
  });
  CHECK(changed > 100);
}
