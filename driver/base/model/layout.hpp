#pragma once

// A layout is one choice of where a build's code lies in memory. Layout 0 is the binary that the
// build made. The others are linked again from the same objects.
namespace flagcost {

// Functions start at multiples of 16 bytes, so each has one of four places in a cache line. Layouts
// are drawn in sets that try each place once.
constexpr unsigned layouts_in_a_set = 4;

constexpr unsigned most_layouts = 100;

} // namespace flagcost
