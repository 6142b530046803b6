#pragma once

#include "support/files.hpp"

#include <array>
#include <cstdint>
#include <functional>
#include <memory>

namespace flagcost::explain {

// What the kernel reports of the sampled processes.
struct Event {
  enum class Kind : std::uint8_t { sample, kernel_sample, mapping, fork, exec };
  Kind kind = Kind::sample;
  std::uint64_t time = 0;
  std::uint32_t process = 0;
  std::uint32_t parent = 0;              // of a fork
  std::uint64_t address = 0;             // where it ran, or where a mapping starts
  double seconds = 0;                    // that a sample stands for; 0 outside the timed part
  std::array<std::uint64_t, 12> stack{}; // its top words
  std::uint64_t size = 0;                // of a mapping
  std::uint64_t offset = 0;
  std::string file;
};

struct Recording {
  std::vector<Event> events; // by time
  double seconds = 0;        // all the CPU time of the timed part
  bool sees_kernel = false;  // else the time that no sample stands for is the kernel's
  bool counts_cycles = false;
  std::uint64_t lost = 0;

  // The sampling clock runs on while a hypervisor has the core; the CPU time that the kernel
  // charges a process does not. This takes out what exceeds the latter.
  void limit_to(double charged_seconds);
};

// Samples every process that this thread starts while the object lives, with perf_event_open.
class Sampler {
public:
  // Throws Error with the cause and the remedy if sampling is forbidden.
  Sampler();
  Sampler(const Sampler&) = delete;
  Sampler& operator=(const Sampler&) = delete;
  ~Sampler();

  // Only samples from within `timed` count. Programs that started earlier, like a server, are
  // known.
  Recording record(const std::function<void()>& timed);

private:
  struct State;
  std::unique_ptr<State> _state;
};

} // namespace flagcost::explain
