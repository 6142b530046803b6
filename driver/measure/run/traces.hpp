#pragma once

#include "base/support/trace_log.hpp"

// What a watched run has done outside its own folders that could reach another run. flagcost
// changes nothing there, so such a run gets no number.
namespace flagcost::run {

// The files outside its own folders that one run used.
struct OutsideUses {
  FileUses run;                       // of the run and its server
  FileUses others;                    // of the set-up and the other untimed steps
  std::int64_t set_up_at = INT64_MAX; // a file that was changed since is the set-up's work
  // What earlier runs have written, and the set-up has not renewed.
  std::set<fs::path> left_by_runs;
};

struct Traces {
  // These were there before any run, and are gone.
  std::vector<fs::path> used_up;
  // These were there before any run, and it has read and changed them.
  std::vector<fs::path> changed;
  // An earlier run has left these, and this one has read them, or found them and let them be.
  std::vector<fs::path> leftovers;
  // An earlier run has left these, and this one has only listed their folder.
  std::vector<fs::path> listed;
  // An earlier run has left these, and this one has asked for them and written them again. `cp`
  // does that, but so does a program that skips its work if they exist.
  std::vector<fs::path> asked_for;
  // Its script adds to these and then reads them, as it would to count its runs.
  std::vector<fs::path> logs;
  // It or its set-up writes these and it asks for them, so another run must not be under way.
  std::vector<fs::path> exclusive;
  // It has made or changed these, and they stay. Only another run shows whether they matter.
  std::vector<fs::path> written;
  std::vector<fs::path> made; // those of `written` that were not there before
};

// Looks at the files as the run has left them.
Traces traces_of(const OutsideUses& uses);

// Names the first of some files, as in "/tmp/a and 2 more files".
std::string name_first(const std::vector<fs::path>& files);

} // namespace flagcost::run
