#pragma once

#include "x264-like/reconstruct.h"
#include "x264-like/syntax.h"

// A predicted frame may refer to the frame encoded before it.
typedef enum FrameType { FRAME_INTRA, FRAME_PREDICTED } FrameType;

// One frame of the bitstream.
typedef struct Packet {
  size_t size; // 0 if the frame did not fit.
  uint8_t bytes[WIDTH * HEIGHT];
} Packet;

// A frame on its way through the encoder. The caller sets the first four fields, and zeroes the
// rest.
typedef struct FrameJob {
  FrameType type;
  const Picture* source;
  Picture* reconstruction; // Receives the picture that a decoder will see.
  Packet* packet;
  int steps_done;
  BitWriter writer;
  Syntax syntax;
} FrameJob;

// Each row of macroblocks is a step. The last one filters the picture and makes it the reference.
enum { FRAME_STEPS = MACROBLOCKS / MACROBLOCKS_ACROSS + 1 };

void encode_step(Codec* codec, FrameJob* job);
