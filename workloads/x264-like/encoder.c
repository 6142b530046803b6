#include "x264-like/encoder.h"

#include "x264-like/search.h"
#include "x264-like/syntax.h"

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

void encode_frame(Codec* codec, FrameType type, const Picture* source, Picture* reconstruction,
                  Packet* packet) {
  BitWriter writer = start_writing(packet->bytes, sizeof packet->bytes);
  Syntax syntax = {0};
  for (int number = 0; number < MACROBLOCKS; ++number) {
    const ptrdiff_t at = macroblock_index(number);
    Macroblock macroblock;
    const int intra_cost = choose_intra(codec, source, reconstruction, number, &macroblock);
    if (type == FRAME_PREDICTED) {
      const Search search = {.kernels = &codec->kernels,
                             .reference = &codec->reference,
                             .source = source,
                             .at = at,
                             .size = BLOCK_16X16,
                             .expected = syntax.last_motion};
      consider_motion(search, intra_cost, &macroblock);
    }
    predict_macroblock(codec, reconstruction, number, &macroblock);
    transform_residual(codec, source->pixels + at, reconstruction->pixels + at, &macroblock);
    write_macroblock(&writer, &syntax, &macroblock);
    add_residual(codec, reconstruction, number, &macroblock);
  }
  packet->size = finish_writing(&writer);
  finish_frame(codec, reconstruction);
}
