#include "x264-like/encode_row.h"

#include "common/cpu_clock.h"
#include "common/hash.h"
#include "x264-like/decoder.h"

#include <flagcost.h>
#include <string.h>

enum {
  FRAMES = 6 * CLIP_FRAMES,

  DECODED_FRAMES = 2, // One of each type. Decoding them all would take longer than the encoding.
  WORST_MEAN_SQUARED_ERROR = 41, // A PSNR of 32 dB.
};

typedef struct Encoding {
  Codec codec;
  Picture reconstructions[CLIP_FRAMES];
  Packet packets[CLIP_FRAMES];
  FrameJob job;
  int64_t frames_done;
  uint64_t hashes[CLIP_FRAMES]; // Of the packets.
} Encoding;

// Goes round the clip for as long as it is called.
static void take_step(Encoding* encoding, const Clip* clip) {
  const int64_t frame = encoding->frames_done % CLIP_FRAMES;
  Packet* packet = &encoding->packets[frame];
  if (encoding->job.steps_done == 0) {
    encoding->job = (FrameJob){.type = frame == 0 ? FRAME_INTRA : FRAME_PREDICTED,
                               .source = &clip->frames[frame],
                               .reconstruction = &encoding->reconstructions[frame],
                               .packet = packet};
  }
  encode_step(&encoding->codec, &encoding->job);
  if (encoding->job.steps_done == FRAME_STEPS) {
    const uint64_t hash = hash_bytes(0, packet->bytes, packet->size);
    require(encoding->frames_done < CLIP_FRAMES || hash == encoding->hashes[frame],
            "the same frame gave two different bitstreams");
    encoding->hashes[frame] = hash;
    encoding->job.steps_done = 0;
    ++encoding->frames_done;
  }
}

// The decoder has the C kernels, so that a fault in a vector kernel does not cancel out.
static void check_by_decoding(const Encoding* encoding, const Clip* clip, int frames) {
  static Codec decoder;
  static Picture pictures[2];
  init_codec(&decoder, CPU_C);
  for (int i = 0; i < frames; ++i) {
    Picture* picture = &pictures[i % 2];
    require(decode_frame(&decoder, &encoding->packets[i], picture) &&
                memcmp(picture, &encoding->reconstructions[i], sizeof *picture) == 0,
            "the bitstream does not decode to the encoder's reconstruction");
    require(squared_error(picture, &clip->frames[i]) <=
                (int64_t)WORST_MEAN_SQUARED_ERROR * WIDTH * HEIGHT,
            "the PSNR of a frame is below 32 dB");
  }
}

Row measure_encode(const Arguments* arguments, Cpu cpu, const Clip* clip, uint64_t* checksum) {
  static Encoding encoding;
  memset(&encoding, 0, sizeof encoding); // Takes the page faults before the clock starts.
  init_codec(&encoding.codec, cpu);

  const uint64_t wanted = (uint64_t)scaled(arguments, FRAMES) * FRAME_STEPS;
  uint64_t steps = 0;
  const int64_t start = cpu_nanoseconds();
  for (; flagcost_slice_or("encode", wanted); ++steps) {
    take_step(&encoding, clip);
  }
  const int64_t elapsed = cpu_nanoseconds() - start;

  while (encoding.job.steps_done > 0) {
    take_step(&encoding, clip);
  }
  *checksum = hash_bytes(hash_number(*checksum, steps), encoding.hashes, sizeof encoding.hashes);
  check_by_decoding(&encoding, clip, encoding.frames_done < DECODED_FRAMES ? 1 : DECODED_FRAMES);
  return (Row){"encode", "frames/s", 1e9 * (double)steps / (double)FRAME_STEPS / (double)elapsed};
}
