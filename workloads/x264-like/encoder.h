#pragma once

#include "x264-like/reconstruct.h"

// A predicted frame may refer to the frame encoded before it.
typedef enum FrameType { FRAME_INTRA, FRAME_PREDICTED } FrameType;

// One frame of the bitstream.
typedef struct Packet {
  size_t size; // 0 if the frame did not fit.
  uint8_t bytes[WIDTH * HEIGHT];
} Packet;

// `reconstruction` receives the picture that a decoder will see.
void encode_frame(Codec* codec, FrameType type, const Picture* source, Picture* reconstruction,
                  Packet* packet);
