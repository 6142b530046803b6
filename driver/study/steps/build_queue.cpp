#include "study/steps/build_queue.hpp"

#include "base/support/parallel.hpp"
#include "base/support/quantity.hpp"

namespace flagcost::study {
namespace {

// Reports each finished build. It estimates the time left from the mean cost of each workload's
// builds so far.
class BuildCounter {
public:
  explicit BuildCounter(const std::vector<PendingBuild>& pending) : _total(pending.size()) {
    for (const auto& one : pending) {
      ++_workloads[one.request.workload->name].waiting;
    }
  }

  void count(const PendingBuild& one, Progress& progress) {
    const std::lock_guard lock(_mutex);
    BuildTimes& costs = _workloads[one.request.workload->name];
    --costs.waiting;
    ++_done;
    if (one.result->cached) {
      ++_cached;
      return;
    }
    ++costs.made;
    costs.cpu_seconds += one.result->cpu_seconds;
    const char* const made = one.request.toolchain ? "built" : "copied";
    const std::string& changed = one.result->changed;
    progress.say(fmt::format(
        "[{}/{}] {} {}{}{}", _done, _total, one.result->failure ? "FAILED to build" : made,
        one.name, changed.empty() ? "" : ", as " + changed + " has changed", time_left()));
  }

  std::string summary(std::string_view noun) const {
    return fmt::format("{}: {} from the cache, {} made in {}", counted(_total, noun), _cached,
                       _total - _cached, format_duration(_clock.seconds()));
  }

private:
  struct BuildTimes {
    std::size_t waiting = 0;
    std::size_t made = 0;
    double cpu_seconds = 0;
  };

  // There is no estimate until each workload that still waits has been built once.
  std::string time_left() const {
    double spent = 0;
    double left = 0;
    for (const auto& [workload, costs] : _workloads) {
      if (costs.made == 0 && costs.waiting > 0) {
        return "";
      }
      spent += costs.cpu_seconds;
      left += costs.cpu_seconds * static_cast<double>(costs.waiting) /
              static_cast<double>(std::max<std::size_t>(costs.made, 1));
    }
    return left > 0 ? fmt::format(" (about {} of building left)",
                                  format_duration(_clock.seconds() * left / spent))
                    : "";
  }

  std::mutex _mutex;
  Stopwatch _clock;
  std::size_t _total;
  std::size_t _done = 0;
  std::size_t _cached = 0;
  std::map<std::string, BuildTimes> _workloads; // by name
};

// Tells how far the builds under way have come, by the compiler calls that they have made. That
// gives an estimate long before the first of them ends.
class CallCounter {
public:
  CallCounter(const std::vector<PendingBuild>& pending, const build::Builder& builder)
      : _builder(builder) {
    for (const auto& one : pending) {
      if (!builder.is_cached(one.request)) {
        _states[&one] = State::waiting;
      }
    }
  }

  void start(const PendingBuild& one) { set(one, State::running); }
  void finish(const PendingBuild& one) { set(one, State::done); }

  // Is called often, and reports every few seconds.
  void tick(Progress& progress) {
    constexpr double seconds_apart = 15;
    if (_since_report.seconds() < seconds_apart) {
      return;
    }
    _since_report = {};
    try {
      if (const std::string text = describe(); !text.empty()) {
        progress.status(text);
      }
    } catch (const std::runtime_error&) { // NOLINT(bugprone-empty-catch): the build will report it
    }
  }

private:
  enum class State : std::uint8_t { waiting, running, done };

  void set(const PendingBuild& one, State state) {
    const std::lock_guard lock(_mutex);
    if (_states.contains(&one)) {
      _states[&one] = state;
    }
  }

  std::string describe() {
    const std::lock_guard lock(_mutex);
    Strings running;
    double made = 0;
    double left = 0;
    bool knows_all = true;
    for (const auto& [one, state] : _states) {
      const std::size_t calls =
          state == State::waiting ? 0 : _builder.count_compiler_calls(one->request);
      made += static_cast<double>(calls);
      if (state != State::done) {
        left += std::max(one->compiler_calls - static_cast<double>(calls), 0.0);
        knows_all = knows_all && one->compiler_calls > 0;
      }
      if (state == State::running) {
        running.push_back(fmt::format("{} ({})", one->name,
                                      calls < one->compiler_calls
                                          ? fmt::format("{}%", 100 * calls / one->compiler_calls)
                                          : counted(calls, "compiler call")));
      }
    }
    constexpr double fewest_calls = 300; // before that, a build is mostly configuring
    const std::string estimate = made < fewest_calls || left == 0
                                     ? ""
                                     : fmt::format("; {} {} left", knows_all ? "about" : "over",
                                                   format_duration(_clock.seconds() * left / made));
    return running.empty() ? "" : "building " + join(running, ", ") + estimate;
  }

  const build::Builder& _builder;
  std::mutex _mutex;
  std::map<const PendingBuild*, State> _states; // of those that the cache lacks
  Stopwatch _clock;
  Stopwatch _since_report;
};

} // namespace

void make_builds(const std::vector<PendingBuild>& pending, std::string_view noun,
                 const build::Builder& builder, unsigned jobs, Progress& progress) {
  // The shim limits all builds together to `jobs` compilers. Running several builds at once keeps
  // the cores busy while one of them configures or links.
  constexpr unsigned most_at_once = 8;
  BuildCounter builds(pending);
  CallCounter calls(pending, builder);
  const auto ticker =
      repeat_in_background(std::chrono::milliseconds(20), [&] { calls.tick(progress); });
  parallel_for(pending.size(), std::min(jobs, most_at_once), [&](std::size_t index) {
    const PendingBuild& one = pending[index];
    progress.status("building " + one.name);
    calls.start(one);
    *one.result = builder.build(one.request);
    calls.finish(one);
    builds.count(one, progress);
  });
  progress.say(builds.summary(noun));
}

} // namespace flagcost::study
