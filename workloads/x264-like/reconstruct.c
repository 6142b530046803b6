#include "x264-like/reconstruct.h"

enum { GREY = 128 };

void init_codec(Codec* codec, Cpu cpu) {
  static const Picture black;
  codec->kernels = kernels_for(cpu);
  codec->quantiser = make_quantiser();
  codec->reference = (Reference){.whole = &black};
}

Neighbours neighbours_of(const Picture* picture, int number) {
  const uint8_t* pixels = picture->pixels + macroblock_index(number);
  const bool has_top = number >= MACROBLOCKS_ACROSS;
  const bool has_left = number % MACROBLOCKS_ACROSS > 0;
  Neighbours neighbours;
  for (int i = 0; i < MACROBLOCK; ++i) {
    neighbours.top[i] = has_top ? pixels[i - STRIDE] : GREY;
    neighbours.left[i] = has_left ? pixels[i * STRIDE - 1] : GREY;
  }
  return neighbours;
}

void predict_macroblock(const Codec* codec, Picture* picture, int number,
                        const Macroblock* macroblock) {
  const ptrdiff_t at = macroblock_index(number);
  if (macroblock->prediction == PREDICT_INTRA) {
    const Neighbours neighbours = neighbours_of(picture, number);
    codec->kernels.predict[macroblock->intra_mode](picture->pixels + at, &neighbours);
  } else if (macroblock->prediction == PREDICT_WHOLE) {
    copy_displaced(picture->pixels + at, &codec->reference, &codec->kernels, BLOCK_16X16, at,
                   macroblock->motion[0]);
  } else {
    for (int i = 0; i < QUADRANTS; ++i) {
      const ptrdiff_t quadrant = at + quadrant_offset(i);
      copy_displaced(picture->pixels + quadrant, &codec->reference, &codec->kernels, BLOCK_8X8,
                     quadrant, macroblock->motion[i]);
    }
  }
}

void add_residual(Codec* codec, Picture* picture, int number, Macroblock* macroblock) {
  uint8_t* pixels = picture->pixels + macroblock_index(number);
  bool coded = false;
  for (int strip = 0; strip < STRIPS; ++strip) {
    if (macroblock->coded[strip]) {
      codec->kernels.dequantise(macroblock->levels[strip], &codec->quantiser);
      codec->kernels.add_inverse_dct(pixels + strip_offset(strip), macroblock->levels[strip]);
      coded = true;
    }
  }
  codec->inner_strength[number] = macroblock->prediction == PREDICT_INTRA ? 2 : (uint8_t)coded;
}

static void deblock_macroblock(const Codec* codec, Picture* picture, int number) {
  uint8_t* pixels = picture->pixels + macroblock_index(number);
  const int inner = codec->inner_strength[number];
  const bool has_neighbour[EDGES] = {number % MACROBLOCKS_ACROSS > 0, number >= MACROBLOCKS_ACROSS};
  for (int edge = 0; edge < EDGES; ++edge) {
    if (has_neighbour[edge]) {
      codec->kernels.deblock[edge](pixels, inner + 1);
    }
    for (int i = 4; inner > 0 && i < MACROBLOCK; i += 4) {
      codec->kernels.deblock[edge](pixels + (edge == EDGE_LEFT ? i : i * STRIDE), inner);
    }
  }
}

void finish_frame(Codec* codec, Picture* picture) {
  for (int number = 0; number < MACROBLOCKS; ++number) {
    deblock_macroblock(codec, picture, number);
  }
  extend_border(picture);
  set_reference(&codec->reference, &codec->kernels, picture);
}
