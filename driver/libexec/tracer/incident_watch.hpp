#pragma once

#include "libexec/tracer/stopped_process.hpp"

#include <map>

namespace flagcost::tracer {

// Writes the log of support/incident.hpp. Each function but `forget` takes a thread that has
// stopped for the tracer.
class IncidentWatch {
public:
  IncidentWatch(const fs::path& log, fs::path own_folder)
      : _log(incidents_beside(log)), _own_folder(std::move(own_folder)) {}

  void see_call(pid_t thread);
  void see_signal(pid_t thread, int number);
  void see_hang(pid_t thread);
  // The thread has ended, or has become another program.
  void forget(pid_t thread) { _threads.erase(thread); }

private:
  struct Thread {
    std::string last_words;
    std::map<fs::path, std::uint64_t> own_files; // that it has mapped, each with one address in it
    unsigned incidents = 0;
  };

  void see_words(pid_t thread, const std::string& words);
  void see_unmapping(pid_t thread, std::uint64_t start, std::uint64_t size);
  void record(pid_t thread, Incident incident);
  void keep_copy(StackAddress& place) const;

  fs::path _log;
  fs::path _own_folder;
  std::map<pid_t, Thread> _threads;
};

} // namespace flagcost::tracer
