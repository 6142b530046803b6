#include "x264-like/encode_row.h"

#include "common/cpu_clock.h"
#include "common/hash.h"
#include "x264-like/decoder.h"

#include <string.h>

enum {
  FRAMES = 6 * CLIP_FRAMES,
  WARM_UP_FRAMES = 2,
  WORST_MEAN_SQUARED_ERROR = 41, // A PSNR of 32 dB.
};

typedef struct Encoding {
  Codec codec;
  Picture reconstructions[CLIP_FRAMES];
  Packet packets[CLIP_FRAMES];
} Encoding;

static void encode_clip(Encoding* encoding, const Clip* clip, int frames) {
  for (int i = 0; i < frames; ++i) {
    encode_frame(&encoding->codec, i == 0 ? FRAME_INTRA : FRAME_PREDICTED, &clip->frames[i],
                 &encoding->reconstructions[i], &encoding->packets[i]);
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

static int frames_in_pass(int64_t frames_left) {
  return frames_left < CLIP_FRAMES ? (int)frames_left : CLIP_FRAMES;
}

Row measure_encode(const Arguments* arguments, Cpu cpu, const Clip* clip, uint64_t* checksum) {
  static Encoding encoding;
  memset(&encoding, 0, sizeof encoding); // Takes the page faults before the clock starts.
  init_codec(&encoding.codec, cpu);
  encode_clip(&encoding, clip, WARM_UP_FRAMES);

  const int64_t frames = scaled(arguments, FRAMES);
  uint64_t first_pass[CLIP_FRAMES] = {0};
  int64_t elapsed = 0;
  for (int64_t done = 0; done < frames; done += CLIP_FRAMES) {
    const int count = frames_in_pass(frames - done);
    const int64_t start = cpu_nanoseconds();
    encode_clip(&encoding, clip, count);
    elapsed += cpu_nanoseconds() - start;
    for (int i = 0; i < count; ++i) {
      const uint64_t hash = hash_bytes(0, encoding.packets[i].bytes, encoding.packets[i].size);
      if (done == 0) {
        first_pass[i] = hash;
      }
      require(hash == first_pass[i], "the same frame gave two different bitstreams");
      *checksum = hash_number(*checksum, hash);
    }
  }
  check_by_decoding(&encoding, clip, frames_in_pass(frames));
  return (Row){"encode", "frames/s", 1e9 * (double)frames / (double)elapsed};
}
