#include "x264-like/encoder.h"

#include "x264-like/search.h"

#include <limits.h>

// What the extra bits of a split macroblock are worth, in units of SATD.
enum { SPLIT_COST = 48 };

// Returns the cost of the best mode.
static int choose_intra(const Codec* codec, const Picture* source, const Picture* reconstruction,
                        int number, Macroblock* macroblock) {
  const Neighbours neighbours = neighbours_of(reconstruction, number);
  const uint8_t* pixels = source->pixels + macroblock_index(number);
  uint8_t prediction[BLOCK_BUFFER_SIZE];
  int best = INT_MAX;
  macroblock->prediction = PREDICT_INTRA;
  for (int mode = 0; mode < INTRA_MODES; ++mode) {
    codec->kernels.predict[mode](prediction, &neighbours);
    const int cost = codec->kernels.satd[BLOCK_16X16](pixels, prediction);
    if (cost < best) {
      best = cost;
      macroblock->intra_mode = (IntraMode)mode;
    }
  }
  return best;
}

// Replaces intra prediction by motion if that costs less.
static void consider_motion(Search search, int intra_cost, Macroblock* macroblock) {
  const ptrdiff_t at = search.at;
  const Match whole = search_motion(&search);
  search.size = BLOCK_8X8;
  search.expected = whole.motion;
  int split_cost = SPLIT_COST;
  for (int i = 0; i < QUADRANTS; ++i) {
    search.at = at + quadrant_offset(i);
    const Match match = search_motion(&search);
    macroblock->motion[i] = match.motion;
    split_cost += match.cost;
  }
  if (split_cost < whole.cost && split_cost < intra_cost) {
    macroblock->prediction = PREDICT_QUADRANTS;
  } else if (whole.cost < intra_cost) {
    macroblock->prediction = PREDICT_WHOLE;
    macroblock->motion[0] = whole.motion;
  }
}

static void transform_residual(const Codec* codec, const uint8_t* source, const uint8_t* prediction,
                               Macroblock* macroblock) {
  for (int strip = 0; strip < STRIPS; ++strip) {
    const ptrdiff_t offset = strip_offset(strip);
    codec->kernels.subtract_dct(macroblock->levels[strip], source + offset, prediction + offset);
    macroblock->coded[strip] =
        codec->kernels.quantise(macroblock->levels[strip], &codec->quantiser);
  }
}

static void encode_macroblock(Codec* codec, FrameJob* job, int number) {
  const ptrdiff_t at = macroblock_index(number);
  Picture* reconstruction = job->reconstruction;
  Macroblock macroblock;
  const int intra_cost = choose_intra(codec, job->source, reconstruction, number, &macroblock);
  if (job->type == FRAME_PREDICTED) {
    const Search search = {.kernels = &codec->kernels,
                           .reference = &codec->reference,
                           .source = job->source,
                           .at = at,
                           .size = BLOCK_16X16,
                           .expected = job->syntax.last_motion};
    consider_motion(search, intra_cost, &macroblock);
  }
  predict_macroblock(codec, reconstruction, number, &macroblock);
  transform_residual(codec, job->source->pixels + at, reconstruction->pixels + at, &macroblock);
  write_macroblock(&job->writer, &job->syntax, &macroblock);
  add_residual(codec, reconstruction, number, &macroblock);
}

void encode_step(Codec* codec, FrameJob* job) {
  const int row = job->steps_done++;
  if (row == 0) {
    job->writer = start_writing(job->packet->bytes, sizeof job->packet->bytes);
  }
  if (job->steps_done == FRAME_STEPS) {
    job->packet->size = finish_writing(&job->writer);
    finish_frame(codec, job->reconstruction);
    return;
  }
  for (int column = 0; column < MACROBLOCKS_ACROSS; ++column) {
    encode_macroblock(codec, job, row * MACROBLOCKS_ACROSS + column);
  }
}
