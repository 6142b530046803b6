#include "workloads/workload_code.hpp"

#include "helpers/catch.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <memory>
#include <set>
#include <vector>

namespace {

std::vector<bool> random_bits(size_t count, int percent_ones) {
  Random random{4};
  std::vector<bool> bits;
  while (bits.size() < count) {
    bits.push_back(random_between(&random, 1, 100) <= percent_ones);
  }
  return bits;
}

std::vector<uint8_t> compress(const std::vector<bool>& bits, size_t capacity) {
  std::vector<uint8_t> bytes(capacity);
  BitWriter writer = start_writing(bytes.data(), bytes.size());
  Context context{};
  for (const bool bit : bits) {
    write_bit(&writer, &context, bit);
  }
  bytes.resize(finish_writing(&writer));
  return bytes;
}

std::unique_ptr<Clip> make_clip(uint64_t seed) {
  auto clip = std::make_unique<Clip>();
  generate_clip(clip.get(), seed);
  return clip;
}

std::unique_ptr<Codec> make_codec(Cpu cpu) {
  auto codec = std::make_unique<Codec>();
  init_codec(codec.get(), cpu);
  return codec;
}

} // namespace

TEST_CASE("the arithmetic coder returns the bits that went in") {
  const size_t count = GENERATE(0U, 1U, 100'000U);
  const auto bits = random_bits(count, GENERATE(0, 1, 30, 50, 99, 100));
  const auto bytes = compress(bits, 20'000);
  BitReader reader = start_reading(bytes.data(), bytes.size());
  Context context{};
  std::vector<bool> decoded;
  while (decoded.size() < count) {
    decoded.push_back(read_bit(&reader, &context));
  }
  CHECK(decoded == bits);
  CHECK(reader.position == bytes.size());
}

TEST_CASE("the arithmetic coder comes close to the entropy") {
  const double entropy = -0.1 * std::log2(0.1) - 0.9 * std::log2(0.9);
  CHECK(compress(random_bits(80'000, 10), 10'000).size() == Approx(10'000 * entropy).epsilon(0.05));
}

TEST_CASE("the arithmetic coder reports a buffer that is too small") {
  const auto bits = random_bits(1000, 50);
  const auto bytes = compress(bits, 1000);
  CHECK(compress(bits, bytes.size()) == bytes);
  CHECK(compress(bits, bytes.size() - 1).empty());
  CHECK(compress(bits, 1).empty());
}

TEST_CASE("the motion search finds a known displacement to the quarter pixel") {
  const auto clip = make_clip(5);
  const auto codec = make_codec(CPU_SSE2);
  extend_border(&clip->frames[0]);
  set_reference(&codec->reference, &codec->kernels, &clip->frames[0]);
  const Motion motion = GENERATE(Motion{0, 0}, Motion{8, -4}, Motion{-6, 0}, Motion{4, 9});
  const ptrdiff_t at = pixel_index(64, 48);
  copy_displaced(clip->frames[1].pixels + at, &codec->reference, &codec->kernels, BLOCK_16X16, at,
                 motion);
  const Search search{&codec->kernels, &codec->reference, &clip->frames[1], at, BLOCK_16X16, {}};
  const Match match = search_motion(&search);
  CHECK(match.motion.x == motion.x);
  CHECK(match.motion.y == motion.y);
}

TEST_CASE("an encoded clip is small, uses every tool and decodes to a faithful picture") {
  const auto clip = make_clip(GENERATE(6U, 7U));
  const auto encoder = make_codec(CPU_SSE2);
  const auto decoder = make_codec(CPU_C);
  std::vector<Picture> reconstructed(CLIP_FRAMES);
  std::vector<Picture> decoded(CLIP_FRAMES);
  std::vector<Packet> packets(CLIP_FRAMES);
  std::set<Prediction> predictions;
  std::set<int> motion_phases;
  for (size_t i = 0; i < CLIP_FRAMES; ++i) {
    FrameJob job{i == 0 ? FRAME_INTRA : FRAME_PREDICTED, &clip->frames[i], &reconstructed[i],
                 &packets[i]};
    while (job.steps_done < FRAME_STEPS) {
      encode_step(encoder.get(), &job);
    }
    REQUIRE(decode_frame(decoder.get(), &packets[i], &decoded[i]));
    CHECK(std::ranges::equal(decoded[i].pixels, reconstructed[i].pixels));
    const auto error = static_cast<double>(squared_error(&decoded[i], &clip->frames[i]));
    CHECK(10 * std::log10(255.0 * 255 * (WIDTH * HEIGHT) / error) > 33);
    CHECK(packets[i].size < (i == 0 ? WIDTH * HEIGHT / 4 : packets[0].size / 2));

    BitReader reader = start_reading(packets[i].bytes, packets[i].size);
    Syntax syntax{};
    for (int number = 0; number < MACROBLOCKS; ++number) {
      const Macroblock macroblock = read_macroblock(&reader, &syntax);
      predictions.insert(macroblock.prediction);
      motion_phases.insert(macroblock.motion[0].x & 3);
    }
  }
  CHECK(predictions.size() == 3);
  CHECK(motion_phases.size() == 4);

  --packets[0].size;
  CHECK_FALSE(decode_frame(decoder.get(), packets.data(), decoded.data()));
}
