#pragma once

#include "support/trace_log.hpp"

namespace flagcost::run {

// What a run leaves outside its own folders that could reach another run.
struct Traces {
  // It looked for these in vain and then made them, as a program does with a cache. Each folder
  // comes before what it holds.
  std::vector<fs::path> leftovers;
  // It depends on these and changes them, so each run finds them in another state.
  std::vector<fs::path> carried;
  // Its script adds to these and then reads them, as it would to count its runs.
  std::vector<fs::path> logs;
  // It or its set-up writes these and it reads them, so another run must not be under way.
  std::vector<fs::path> exclusive;
  // It has made or changed these, and they stay. Only a second run shows whether they matter.
  std::vector<fs::path> written;
};

// Looks at the files as the run has left them. `uses` are those outside its own folders. A file
// that was changed since `set_up_at`, as `change_time` counts, is the work of the run's set-up.
Traces traces_of(const FileUses& uses, std::int64_t set_up_at);

// Finds the files by which a first run has reached a second one, which has these uses and traces.
// Its set-up has put other content into those that are `renewed`.
std::vector<fs::path> carried_over(const Traces& first, const FileUses& uses, const Traces& second,
                                   const std::set<fs::path>& renewed);

} // namespace flagcost::run
