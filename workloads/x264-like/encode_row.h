#pragma once

#include "common/arguments.h"
#include "common/report.h"
#include "x264-like/kernels.h"
#include "x264-like/video.h"

// Times the whole encoder, checks its output and adds that to the checksum.
Row measure_encode(const Arguments* arguments, Cpu cpu, const Clip* clip, uint64_t* checksum);
