// The workloads' C functions, declared for C++.
#pragma once

#include <cstddef>
#include <cstdint>

extern "C" {
#include "common/arguments.h"
#include "common/hash.h"
#include "common/random.h"
#include "common/report.h"
#include "coremark-like/crc.h"
#include "coremark-like/list.h"
#include "coremark-like/matrix.h"
#include "coremark-like/scanner.h"
#include "x264-like/decoder.h"
#include "x264-like/search.h"
#include "x264-like/syntax.h"
#include "x264-like/video.h"
}
