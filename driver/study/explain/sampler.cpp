#include "study/explain/sampler.hpp"

#include "base/host/host.hpp"
#include "base/support/parallel.hpp"

#include <linux/perf_event.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <cstring>

namespace flagcost::explain {
namespace {

// Both give about 4000 samples a second. They are primes, so as not to keep step with a loop.
constexpr std::uint64_t nanoseconds_apart = 250'007;
constexpr std::uint64_t cycles_apart = 750'019;
constexpr std::size_t page = 4096;
constexpr std::size_t ring_size = 64 * page; // half of what a user may lock per core

struct SamplingMode {
  bool cycles = false; // samples are spaced by the cycle counter, and not by the CPU clock
  bool kernel = false; // the kernel's code is sampled too
  Stacks stacks = Stacks::shallow;
};

perf_event_attr attributes_of(std::uint32_t type, std::uint64_t config, bool kernel) {
  perf_event_attr attributes{.type = type, .size = sizeof attributes, .config = config};
  attributes.disabled = 1;
  attributes.inherit = 1;
  attributes.enable_on_exec = 1;
  attributes.exclude_hv = 1;
  attributes.exclude_kernel = !kernel;
  return attributes;
}

Descriptor open_event(perf_event_attr attributes, int cpu) {
  return Descriptor(static_cast<int>(
      syscall(SYS_perf_event_open, &attributes, 0, cpu, -1, PERF_FLAG_FD_CLOEXEC)));
}

Descriptor open_sampling(SamplingMode mode, int cpu) {
  perf_event_attr attributes =
      mode.cycles ? attributes_of(PERF_TYPE_HARDWARE, PERF_COUNT_HW_CPU_CYCLES, mode.kernel)
                  : attributes_of(PERF_TYPE_SOFTWARE, PERF_COUNT_SW_CPU_CLOCK, mode.kernel);
  attributes.sample_period = mode.cycles ? cycles_apart : nanoseconds_apart;
  attributes.sample_type =
      PERF_SAMPLE_IP | PERF_SAMPLE_TID | PERF_SAMPLE_TIME | PERF_SAMPLE_STACK_USER;
  attributes.sample_stack_user = mode.stacks == Stacks::deep ? page : sizeof(Event::stack);
  attributes.mmap = 1;
  attributes.comm = 1;
  attributes.task = 1;
  attributes.sample_id_all = 1;
  attributes.use_clockid = 1;
  attributes.clockid = CLOCK_MONOTONIC; // is the steady clock
  return open_event(attributes, cpu);
}

[[noreturn]] void refuse_to_sample(int error) {
  fail("the kernel allows no sampling ({}; kernel.perf_event_paranoid is {}). Set that to 2 or "
       "less, and in a container allow the system call perf_event_open",
       std::strerror(error),
       trim(try_read_file("/proc/sys/kernel/perf_event_paranoid").value_or("unknown")));
}

template <typename Number>
Number field_at(std::string_view record, std::size_t offset) {
  Number number{};
  if (offset + sizeof number <= record.size()) {
    std::memcpy(&number, record.data() + offset, sizeof number);
  }
  return number;
}

// Reads one record. perf_event_open(2) gives its layout for the fields that open_sampling asks for.
void add_record(std::string_view record, Recording& recording) {
  const auto header = field_at<perf_event_header>(record, 0);
  const auto word = [&](std::size_t index) { return field_at<std::uint64_t>(record, 8 * index); };
  Event event{.time = std::chrono::nanoseconds(word(record.size() / 8 - 1)),
              .process = field_at<std::uint32_t>(record, 8)};
  if (header.type == PERF_RECORD_SAMPLE) {
    const bool in_user = (header.misc & PERF_RECORD_MISC_CPUMODE_MASK) == PERF_RECORD_MISC_USER;
    event = {.kind = in_user ? Event::Kind::sample : Event::Kind::kernel_sample,
             .time = std::chrono::nanoseconds(word(3)),
             .process = field_at<std::uint32_t>(record, 16),
             .address = word(1)};
    for (std::size_t index = 0; index < event.stack.size(); ++index) {
      event.stack.at(index) = word(5 + index);
    }
    // The last word says how much of the stack was there to copy.
    constexpr std::uint64_t lowest_code = 0x400000;
    constexpr std::uint64_t end_of_user_space = std::uint64_t{1} << 47U;
    const std::size_t copied = in_user && word(4) > 0 ? word(record.size() / 8 - 1) / 8 : 0;
    for (std::size_t index = event.stack.size(); index < std::min(copied, record.size() / 8);
         ++index) {
      if (const std::uint64_t value = word(5 + index);
          value >= lowest_code && value < end_of_user_space) {
        event.pointers.push_back(value);
      }
    }
  } else if (header.type == PERF_RECORD_MMAP) {
    event.kind = Event::Kind::mapping;
    event.address = word(2);
    event.size = word(3);
    event.offset = word(4);
    event.file = record.substr(40, record.find('\0', 40) - 40);
  } else if (header.type == PERF_RECORD_FORK) {
    event.kind = Event::Kind::fork;
    event.parent = field_at<std::uint32_t>(record, 12);
  } else if (header.type == PERF_RECORD_COMM && (header.misc & PERF_RECORD_MISC_COMM_EXEC) != 0) {
    event.kind = Event::Kind::exec;
  } else {
    recording.lost_samples += header.type == PERF_RECORD_LOST ? word(2) : 0;
    return;
  }
  recording.events.push_back(std::move(event));
}

} // namespace

void Recording::limit_to(double charged_seconds) {
  seconds = std::min(seconds, charged_seconds);
  double sampled = 0;
  for (const Event& event : events) {
    sampled += event.seconds;
  }
  if (sampled > seconds) {
    for (Event& event : events) {
      event.seconds *= seconds / sampled;
    }
  }
}

// The buffer, shared with the kernel, that receives the events of one core.
class RingBuffer {
public:
  explicit RingBuffer(Descriptor event) : _event(std::move(event)) {
    void* start = _event ? mmap(nullptr, page + ring_size, PROT_READ | PROT_WRITE, MAP_SHARED,
                                _event.get(), 0)
                         : MAP_FAILED;
    if (start == MAP_FAILED) {
      refuse_to_sample(errno);
    }
    _control.reset(static_cast<perf_event_mmap_page*>(start),
                   [](void* mapped) { munmap(mapped, page + ring_size); });
  }

  void move_events_to(Recording& recording) {
    const char* data = reinterpret_cast<const char*>(_control.get()) + page;
    const std::uint64_t head = std::atomic_ref(_control->data_head).load(std::memory_order_acquire);
    std::string bytes;
    for (std::uint64_t at = _control->data_tail; at < head;) {
      const std::size_t length = std::min<std::uint64_t>(head - at, ring_size - at % ring_size);
      bytes.append(data + at % ring_size, length);
      at += length;
    }
    std::atomic_ref(_control->data_tail).store(head, std::memory_order_release);
    for (std::string_view rest = bytes; !rest.empty();) {
      const std::size_t size = field_at<perf_event_header>(rest, 0).size;
      add_record(rest.substr(0, size), recording);
      rest.remove_prefix(size);
    }
  }

private:
  Descriptor _event;
  std::shared_ptr<perf_event_mmap_page> _control;
};

Sampler::Sampler(Stacks stacks) {
  const std::vector<int> cpus = usable_cpus();
  _sees_kernel = static_cast<bool>(open_sampling({.kernel = true}, cpus.front()));
  // Cycles can be converted to seconds only if all the time is sampled, including the kernel's.
  _recording.counts_cycles =
      _sees_kernel && std::ranges::all_of(cpus, [](int cpu) {
        return static_cast<bool>(open_sampling({.cycles = true, .kernel = true}, cpu));
      });
  for (const int cpu : cpus) {
    _buffers.emplace_back(open_sampling({_recording.counts_cycles, _sees_kernel, stacks}, cpu));
  }
  _clock =
      open_event(attributes_of(PERF_TYPE_SOFTWARE, PERF_COUNT_SW_TASK_CLOCK, _sees_kernel), -1);
  _reader = repeat_in_background(std::chrono::milliseconds(stacks == Stacks::deep ? 4 : 25),
                                 [this] { read_buffers(); });
}

Sampler::~Sampler() = default;

double Sampler::cpu_seconds() const {
  std::uint64_t nanoseconds = 0;
  if (read(_clock.get(), &nanoseconds, sizeof nanoseconds) != sizeof nanoseconds) {
    refuse_to_sample(errno);
  }
  return static_cast<double>(nanoseconds) * 1e-9;
}

void Sampler::read_buffers() {
  for (RingBuffer& buffer : _buffers) {
    buffer.move_events_to(_recording);
  }
}

Recording Sampler::record(const std::function<void()>& timed) {
  const double before = cpu_seconds();
  const auto start = std::chrono::steady_clock::now().time_since_epoch();
  timed();
  const auto end = std::chrono::steady_clock::now().time_since_epoch();
  const double seconds = cpu_seconds() - before;
  _reader = {};
  read_buffers();

  Recording recording = std::move(_recording);
  recording.seconds = seconds;
  std::ranges::stable_sort(recording.events, {}, &Event::time);
  const auto counts = [&](const Event& event) {
    return event.kind <= Event::Kind::kernel_sample && event.time >= start && event.time <= end;
  };
  const auto samples = static_cast<double>(std::ranges::count_if(recording.events, counts));
  for (Event& event : recording.events) {
    if (counts(event)) {
      event.seconds = _sees_kernel ? seconds / samples : nanoseconds_apart * 1e-9;
    }
  }
  return recording;
}

} // namespace flagcost::explain
