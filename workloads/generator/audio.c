#include "common/random.h"
#include "common/report.h"
#include "generator/kinds.h"

#include <stdio.h>

enum { sample_rate = 44100, voices = 6, bytes_per_frame = 4 };

typedef struct Voice {
  uint32_t phase;
  uint32_t step;
  int loudness; // falls to 0, and then the next note starts
  int left;     // its part in the left channel, of 256
} Voice;

static void put_little_endian(uint32_t value, int bytes) {
  for (int i = 0; i < bytes; ++i) {
    putchar((int)(value >> (8 * i) & 0xFFU));
  }
}

static void put_wav_header(uint32_t data_bytes) {
  fputs("RIFF", stdout);
  put_little_endian(36 + data_bytes, 4);
  fputs("WAVEfmt ", stdout);
  put_little_endian(16, 4);
  put_little_endian(1, 2); // PCM
  put_little_endian(2, 2); // channels
  put_little_endian(sample_rate, 4);
  put_little_endian(sample_rate * bytes_per_frame, 4);
  put_little_endian(bytes_per_frame, 2);
  put_little_endian(16, 2);
  fputs("data", stdout);
  put_little_endian(data_bytes, 4);
}

// Two parabolas that come close to a sine, within ±4096.
static int wave(uint32_t phase) {
  const int x = (int)(phase >> 16U) - 32768;
  return x * (32768 - (x < 0 ? -x : x)) / 65536;
}

static int next_sample(Voice* voice, Random* random) {
  if (voice->loudness == 0) {
    voice->step = (uint32_t)random_between(random, 80, 2000) * (UINT32_MAX / sample_rate);
    voice->loudness = random_between(random, 8000, 32000);
    voice->left = random_between(random, 32, 224);
  }
  voice->phase += voice->step;
  return (wave(voice->phase) + wave(voice->phase * 3) / 4) * voice->loudness-- / 32768;
}

void write_audio(uint64_t seed, int64_t seconds) {
  require(seconds < UINT32_MAX / sample_rate / bytes_per_frame, "that is too long for a WAV file");
  Random random = {seed};
  Voice playing[voices] = {{0}};
  put_wav_header((uint32_t)(seconds * sample_rate * bytes_per_frame));
  for (int64_t frame = 0; frame < seconds * sample_rate; ++frame) {
    int left = random_between(&random, -20, 20);
    int right = random_between(&random, -20, 20);
    for (int i = 0; i < voices; ++i) {
      const int sample = next_sample(&playing[i], &random);
      left += sample * playing[i].left / 256;
      right += sample * (256 - playing[i].left) / 256;
    }
    put_little_endian((uint32_t)left, 2);
    put_little_endian((uint32_t)right, 2);
  }
}
