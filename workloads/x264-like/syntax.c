#include "x264-like/syntax.h"

// Where a block's coefficients are in a strip, from low frequencies to high.
static const uint8_t zigzag[16] = {0, 16, 1, 2, 17, 32, 48, 33, 18, 3, 19, 34, 49, 50, 35, 51};

static int motion_count(Prediction prediction) {
  return prediction == PREDICT_QUADRANTS ? QUADRANTS : 1;
}

static void write_number(BitWriter* writer, NumberModel* model, int number) {
  const int code = (number < 0 ? -number : number) + 1;
  int digits = 0;
  for (; digits < NUMBER_BITS; ++digits) {
    const bool longer = code >> (digits + 1) != 0;
    write_bit(writer, &model->longer[digits], longer);
    if (!longer) {
      break;
    }
  }
  while (digits-- > 0) {
    write_bit(writer, &model->digit[digits], (code >> digits) & 1);
  }
  if (number != 0) {
    write_bit(writer, &model->negative, number < 0);
  }
}

static int read_number(BitReader* reader, NumberModel* model) {
  int digits = 0;
  while (digits < NUMBER_BITS && read_bit(reader, &model->longer[digits])) {
    ++digits;
  }
  int code = 1;
  while (digits-- > 0) {
    code = 2 * code + read_bit(reader, &model->digit[digits]);
  }
  return code > 1 && read_bit(reader, &model->negative) ? 1 - code : code - 1;
}

static void write_block(BitWriter* writer, Syntax* syntax, const int16_t* levels) {
  int last = 15;
  while (last >= 0 && levels[zigzag[last]] == 0) {
    --last;
  }
  write_bit(writer, &syntax->block_coded, last >= 0);
  for (int i = 0; i <= last; ++i) {
    const int level = levels[zigzag[i]];
    write_bit(writer, &syntax->significant[i], level != 0);
    if (level != 0) {
      write_number(writer, &syntax->level, level);
      write_bit(writer, &syntax->last[i], i == last);
    }
  }
}

static void read_block(BitReader* reader, Syntax* syntax, int16_t* levels) {
  bool more = read_bit(reader, &syntax->block_coded);
  for (int i = 0; more && i < 16; ++i) {
    if (read_bit(reader, &syntax->significant[i])) {
      levels[zigzag[i]] = (int16_t)read_number(reader, &syntax->level);
      more = !read_bit(reader, &syntax->last[i]);
    }
  }
}

static void write_prediction(BitWriter* writer, Syntax* syntax, const Macroblock* macroblock) {
  write_bit(writer, &syntax->intra, macroblock->prediction == PREDICT_INTRA);
  if (macroblock->prediction == PREDICT_INTRA) {
    write_bit(writer, &syntax->mode[0], macroblock->intra_mode & 1);
    write_bit(writer, &syntax->mode[1], macroblock->intra_mode & 2);
    return;
  }
  write_bit(writer, &syntax->split, macroblock->prediction == PREDICT_QUADRANTS);
  for (int i = 0; i < motion_count(macroblock->prediction); ++i) {
    write_number(writer, &syntax->motion, macroblock->motion[i].x - syntax->last_motion.x);
    write_number(writer, &syntax->motion, macroblock->motion[i].y - syntax->last_motion.y);
    syntax->last_motion = macroblock->motion[i];
  }
}

static int read_motion(BitReader* reader, Syntax* syntax, int last) {
  return clamp(last + read_number(reader, &syntax->motion), -MOTION_LIMIT, MOTION_LIMIT);
}

static void read_prediction(BitReader* reader, Syntax* syntax, Macroblock* macroblock) {
  if (read_bit(reader, &syntax->intra)) {
    const int low = read_bit(reader, &syntax->mode[0]);
    const int high = read_bit(reader, &syntax->mode[1]);
    macroblock->prediction = PREDICT_INTRA;
    macroblock->intra_mode = (IntraMode)(2 * high + low);
    return;
  }
  macroblock->prediction = read_bit(reader, &syntax->split) ? PREDICT_QUADRANTS : PREDICT_WHOLE;
  for (int i = 0; i < motion_count(macroblock->prediction); ++i) {
    macroblock->motion[i].x = read_motion(reader, syntax, syntax->last_motion.x);
    macroblock->motion[i].y = read_motion(reader, syntax, syntax->last_motion.y);
    syntax->last_motion = macroblock->motion[i];
  }
}

void write_macroblock(BitWriter* writer, Syntax* syntax, const Macroblock* macroblock) {
  write_prediction(writer, syntax, macroblock);
  for (int strip = 0; strip < STRIPS; ++strip) {
    write_bit(writer, &syntax->strip_coded, macroblock->coded[strip]);
    for (int x = 0; macroblock->coded[strip] && x < MACROBLOCK; x += 4) {
      write_block(writer, syntax, macroblock->levels[strip] + x);
    }
  }
}

Macroblock read_macroblock(BitReader* reader, Syntax* syntax) {
  Macroblock macroblock = {0};
  read_prediction(reader, syntax, &macroblock);
  for (int strip = 0; strip < STRIPS; ++strip) {
    macroblock.coded[strip] = read_bit(reader, &syntax->strip_coded);
    for (int x = 0; macroblock.coded[strip] && x < MACROBLOCK; x += 4) {
      read_block(reader, syntax, macroblock.levels[strip] + x);
    }
  }
  return macroblock;
}
