#pragma once

#include "base/support/files.hpp"

namespace flagcost::init {

// What a Meson project declares with benchmark().
struct Benchmark {
  std::string name;
  std::string script; // starts it as `meson test --benchmark` would, in any build's $BUILD
};

// Lists the benchmarks of a tree in which Meson has set up a build, in the order of the project.
std::vector<Benchmark> meson_benchmarks_in(const fs::path& tree);

} // namespace flagcost::init
