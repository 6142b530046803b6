#pragma once

// A layout is one choice of where a build's code lies in memory. Layout 0 is the binary that the
// build made. The others are linked again from the same objects.
namespace flagcost {

// Functions start at multiples of 16 bytes, so each has one of four places in a cache line. The
// layouts from 1 on go through these in turn.
constexpr unsigned places_in_cache_line = 4;

constexpr unsigned place_in_cache_line(unsigned layout) {
  return layout % places_in_cache_line;
}

constexpr unsigned most_layouts = 100;

} // namespace flagcost
