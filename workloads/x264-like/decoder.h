#pragma once

#include "x264-like/encoder.h"

// Returns whether the frame took exactly the bytes of the packet. `picture` must not be the one
// that the previous frame was decoded into.
bool decode_frame(Codec* codec, const Packet* packet, Picture* picture);
