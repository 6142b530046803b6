#pragma once

#include "common/arguments.h"
#include "common/report.h"
#include "x264-like/kernels.h"
#include "x264-like/video.h"

enum { KERNEL_ROWS = 6 };

// Times each of the main kernels alone, checks its output and adds that to the checksum.
void measure_kernels(Row* rows, const Arguments* arguments, Cpu cpu, const Clip* clip,
                     uint64_t* checksum);
