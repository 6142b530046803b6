#pragma once

#include "measure/run/context.hpp"
#include "measure/run/executor.hpp"
#include "measure/run/starting_state.hpp"

namespace flagcost::run {

// Makes the watched runs of one workload, which come before all others. They show what a build
// uses, and whether its runs would all start alike.
class Rehearsal {
public:
  Rehearsal(const OutputReader& reader, fs::path input_folder, fs::path cache)
      : _reader(reader), _input_folder(std::move(input_folder)), _cache(std::move(cache)) {}

  // Makes one run, and more if that leaves files elsewhere which no earlier run has left.
  Attempt run(const Context& context, StartingState& state, const Timer& timer);

private:
  struct Stage {
    const Context& context;
    StartingState& state;
    const Timer& timer;
  };

  Attempt run_once(const Stage& stage, const std::vector<fs::path>& hidden = {});
  bool saves_work(const Stage& stage, const std::vector<fs::path>& files, const Attempt& without,
                  const Attempt& with);

  const OutputReader& _reader;
  fs::path _input_folder;
  fs::path _cache;
  std::set<fs::path> _written; // outside flagcost's folders, by the runs so far
};

} // namespace flagcost::run
