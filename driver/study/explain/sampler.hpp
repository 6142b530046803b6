#pragma once

#include "base/support/files.hpp"

#include <array>
#include <chrono>
#include <functional>
#include <thread>

namespace flagcost::explain {

// One thing that the kernel reports about a sampled process.
struct Event {
  enum class Kind : std::uint8_t { sample, kernel_sample, mapping, fork, exec };
  Kind kind = Kind::sample;
  std::chrono::nanoseconds time{}; // by the steady clock
  std::uint32_t process = 0;
  std::uint32_t parent = 0;              // the process that forked
  std::uint64_t address = 0;             // where a sample landed, or where a mapping starts
  double seconds = 0;                    // the time that a sample counts for; 0 if it is not timed
  std::array<std::uint64_t, 12> stack{}; // the top words of a sample's stack
  std::vector<std::uint64_t> pointers;   // the words further down that could be return addresses
  std::uint64_t size = 0;                // this and the next two describe a mapping
  std::uint64_t offset = 0;
  std::string file;
};

struct Recording {
  std::vector<Event> events; // in the order of time
  double seconds = 0;        // all the CPU time of the timed part, including the kernel's
  bool counts_cycles = false;
  std::uint64_t lost_samples = 0;

  // The sampling clock runs on while a hypervisor has the core, but the CPU time that the kernel
  // charges a process does not. This takes out the time that exceeds what was charged.
  void limit_to(double charged_seconds);
};

class RingBuffer;

enum class Stacks : std::uint8_t { shallow, deep };

// Samples every process that this thread starts while the object lives, with perf_event_open.
class Sampler {
public:
  // Throws Error with the cause and the remedy if sampling is forbidden.
  // With `Stacks::deep`, it also keeps enough of each stack to find who called a library.
  explicit Sampler(Stacks stacks = Stacks::shallow);
  ~Sampler();

  // Calls `timed`, and counts only the samples taken meanwhile. Programs that started earlier, such
  // as a server, are sampled too. It may be called only once.
  Recording record(const std::function<void()>& timed);

private:
  double cpu_seconds() const;
  void read_buffers();

  bool _sees_kernel = false;
  Descriptor _clock; // counts all CPU time, including the kernel's
  std::vector<RingBuffer> _buffers;
  Recording _recording;
  std::jthread _reader; // is declared last, so that it stops before the buffers go
};

} // namespace flagcost::explain
