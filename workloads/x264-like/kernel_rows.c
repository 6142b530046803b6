#include "x264-like/kernel_rows.h"

#include "common/cpu_clock.h"
#include "common/hash.h"
#include "common/random.h"
#include "x264-like/arithmetic.h"
#include "x264-like/macroblock.h"

#include <flagcost.h>
#include <stdio.h>
#include <string.h>

// A round covers the top rows of two frames, so that its data stay in the L1 cache. Each round
// starts on another row of pixels, and takes the decisions in another order.
enum {
  BLOCKS = 2 * MACROBLOCKS_ACROSS,
  FIRST_ROWS = 8,
  DECISIONS = 8192,
  DECISIONS_PER_ROUND = 1024,
  DECISION_CONTEXTS = 16,
};

typedef struct Bench {
  Kernels kernels;
  Quantiser quantiser;
  const uint8_t* current;
  const uint8_t* previous;
  unsigned first_decision;
  unsigned decision_step;
  ptrdiff_t blocks[BLOCKS];     // Offsets from the first visible pixel.
  uint8_t decisions[DECISIONS]; // Twice the number of the context, plus the bit.
} Bench;

typedef struct Output {
  uint8_t pixels[(2 * MACROBLOCK + 2) * PADDED_WIDTH];
  uint8_t stream[DECISIONS_PER_ROUND / 4];
} Output;

// Returns a digest of the results that are not in the output.
typedef uint64_t (*Round)(const Bench* bench, Output* output);

typedef struct KernelRow {
  const char* name;
  Round round;
  int operations; // In a round.
  int rounds;
} KernelRow;

// Leaves the two rows and columns that deblocking reads before an edge.
static uint8_t* output_block(const Bench* bench, Output* output, int block) {
  return output->pixels + 2 * STRIDE + MACROBLOCK + bench->blocks[block];
}

static uint64_t compare_blocks(const Bench* bench, BlockCost cost) {
  uint64_t digest = 0;
  for (int i = 0; i < BLOCKS; ++i) {
    const ptrdiff_t at = bench->blocks[i];
    digest = 3 * digest + (uint64_t)cost(bench->current + at, bench->previous + at + 1);
  }
  return digest;
}

static uint64_t sad_round(const Bench* bench, Output* output) {
  (void)output;
  return compare_blocks(bench, bench->kernels.sad[BLOCK_16X16]);
}

static uint64_t satd_round(const Bench* bench, Output* output) {
  (void)output;
  return compare_blocks(bench, bench->kernels.satd[BLOCK_16X16]);
}

static uint64_t subpel_round(const Bench* bench, Output* output) {
  uint8_t halves[BLOCK_BUFFER_SIZE];
  uint64_t digest = 0;
  for (int i = 0; i < BLOCKS; ++i) {
    uint8_t* out = output_block(bench, output, i);
    bench->kernels.half_pel(halves, bench->current + bench->blocks[i], 1);
    bench->kernels.half_pel(halves + MACROBLOCK, bench->current + bench->blocks[i], STRIDE);
    bench->kernels.average[BLOCK_16X16](out, halves, halves + MACROBLOCK);
    digest += out[0];
  }
  return digest;
}

static uint64_t dct_quant_round(const Bench* bench, Output* output) {
  const Kernels* kernels = &bench->kernels;
  uint64_t digest = 0;
  for (int i = 0; i < BLOCKS; ++i) {
    uint8_t* out = output_block(bench, output, i);
    const uint8_t* prediction = bench->previous + bench->blocks[i];
    kernels->average[BLOCK_16X16](out, prediction, prediction);
    for (int strip = 0; strip < STRIPS; ++strip) {
      const ptrdiff_t offset = strip_offset(strip);
      int16_t levels[STRIP_SIZE];
      kernels->subtract_dct(levels, bench->current + bench->blocks[i] + offset, out + offset);
      digest += kernels->quantise(levels, &bench->quantiser);
      kernels->dequantise(levels, &bench->quantiser);
      kernels->add_inverse_dct(out + offset, levels);
    }
    digest += out[0];
  }
  return digest;
}

// Starts from a fresh copy of each block, because the filter would otherwise run out of work.
static uint64_t deblock_round(const Bench* bench, Output* output) {
  uint64_t digest = 0;
  for (int i = 0; i < BLOCKS; ++i) {
    uint8_t* out = output_block(bench, output, i);
    const uint8_t* in = bench->current + bench->blocks[i];
    bench->kernels.average[BLOCK_16X16](out, in, in);
    for (int x = i % MACROBLOCKS_ACROSS > 0 ? 0 : 4; x < MACROBLOCK; x += 4) {
      bench->kernels.deblock[EDGE_LEFT](out + x, 2);
    }
    for (int y = i >= MACROBLOCKS_ACROSS ? 0 : 4; y < MACROBLOCK; y += 4) {
      bench->kernels.deblock[EDGE_TOP](out + y * STRIDE, 2);
    }
    digest += out[4];
  }
  return digest;
}

static uint64_t arith_coder_round(const Bench* bench, Output* output) {
  Context contexts[DECISION_CONTEXTS] = {0};
  BitWriter writer = start_writing(output->stream, sizeof output->stream);
  unsigned at = bench->first_decision;
  for (int i = 0; i < DECISIONS_PER_ROUND; ++i, at += bench->decision_step) {
    const uint8_t decision = bench->decisions[at % DECISIONS];
    write_bit(&writer, &contexts[decision >> 1], decision & 1);
  }
  const uint64_t low = writer.low;
  return low << 32 | finish_writing(&writer);
}

static const KernelRow kernel_rows[KERNEL_ROWS] = {
    {"sad", sad_round, BLOCKS, 32000},
    {"satd", satd_round, BLOCKS, 9000},
    {"subpel", subpel_round, BLOCKS, 3500},
    {"dct-quant", dct_quant_round, BLOCKS, 2000},
    {"deblock", deblock_round, BLOCKS, 2400},
    {"arith-coder", arith_coder_round, DECISIONS_PER_ROUND, 1360},
};

static void choose_input(Bench* bench, const Clip* clip, uint64_t choice) {
  const ptrdiff_t start = pixel_index(0, (int)(choice >> 61U) % FIRST_ROWS);
  bench->previous = clip->frames[0].pixels + start;
  bench->current = clip->frames[1].pixels + start;
  bench->first_decision = (unsigned)(choice >> 48U);
  bench->decision_step = (unsigned)(choice >> 35U) | 1U;
}

static void init_bench(Bench* bench, uint64_t seed) {
  bench->quantiser = make_quantiser();
  for (int i = 0; i < BLOCKS; ++i) {
    bench->blocks[i] = macroblock_index(i) - macroblock_index(0);
  }
  Random random = {hash_mix(seed)};
  for (int i = 0; i < DECISIONS; ++i) {
    // The chance of a 1 goes from 1/32 in the first context to 1/2 in the last.
    const int context = random_between(&random, 0, DECISION_CONTEXTS - 1);
    const bool bit = random_between(&random, 0, 2 * DECISION_CONTEXTS - 1) <= context;
    bench->decisions[i] = (uint8_t)(2 * context + bit);
  }
}

static void check_against_c(const KernelRow* row, Bench* bench, Cpu cpu) {
  Output expected = {0};
  bench->kernels = kernels_for(CPU_C);
  const uint64_t digest = row->round(bench, &expected);
  Output output = {0};
  bench->kernels = kernels_for(cpu);
  char failure[80];
  snprintf(failure, sizeof failure, "%s differs from its first result in C", row->name);
  require(row->round(bench, &output) == digest && memcmp(&output, &expected, sizeof output) == 0,
          failure);
}

static Row measure_kernel(const KernelRow* row, Bench* bench, const Arguments* arguments,
                          const Clip* clip, uint64_t* checksum) {
  Output output = {0};
  const uint64_t wanted = (uint64_t)scaled(arguments, row->rounds);
  uint64_t rounds = 0;
  uint64_t choice = arguments->seed;
  uint64_t digest = 0;
  const int64_t start = cpu_nanoseconds();
  for (; flagcost_slice_or(row->name, wanted); ++rounds) {
    choice =
        choice * 6364136223846793005U + 1; // Cheaper than random_next, and its top bits will do.
    choose_input(bench, clip, choice);
    digest = 3 * digest + row->round(bench, &output);
  }
  const int64_t elapsed = cpu_nanoseconds() - start;
  *checksum = hash_bytes(hash_number(*checksum, digest), &output, sizeof output);
  return (Row){row->name, "ns/op", (double)elapsed / ((double)rounds * row->operations)};
}

void measure_kernels(Row* rows, const Arguments* arguments, Cpu cpu, const Clip* clip,
                     uint64_t* checksum) {
  Bench bench;
  init_bench(&bench, arguments->seed);
  for (int i = 0; i < KERNEL_ROWS; ++i) {
    choose_input(&bench, clip, 0);
    check_against_c(&kernel_rows[i], &bench, cpu);
    rows[i] = measure_kernel(&kernel_rows[i], &bench, arguments, clip, checksum);
  }
}
