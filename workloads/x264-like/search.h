// Motion search: a hexagon over whole pixels by SAD, then half and quarter pixels by SATD.
#pragma once

#include "x264-like/reference.h"

typedef struct Search {
  const Kernels* kernels;
  const Reference* reference;
  const Picture* source;
  ptrdiff_t at;
  BlockSize size;
  Motion expected; // The search starts here, and straying from it costs bits.
} Search;

typedef struct Match {
  Motion motion;
  int cost; // SATD, plus a charge for the vector.
} Match;

Match search_motion(const Search* search);
