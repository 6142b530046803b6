#include "study/steps/build_queue.hpp"

#include "base/support/parallel.hpp"
#include "base/support/quantity.hpp"

namespace flagcost::study {
namespace {

// Reports how far the builds have come. It counts their work in compiler calls, which gives an
// estimate of the time left long before a large build ends. Several threads may call it.
class BuildProgress {
public:
  BuildProgress(const std::vector<PendingBuild>& pending, const build::Builder& builder,
                Progress& progress)
      : _builder(builder), _progress(progress), _total(pending.size()) {
    for (const auto& one : pending) {
      if (!builder.is_cached(one.request)) {
        _unfinished[&one] = 0;
      }
      if (one.compiler_calls > 0) {
        _usual_calls[one.request.workload->name] = one.compiler_calls;
      }
    }
  }

  void start(const PendingBuild& one) {
    const std::lock_guard lock(_mutex);
    _running.insert(&one);
    _progress.status("building " + one.name);
  }

  void finish(const PendingBuild& one) {
    const std::lock_guard lock(_mutex);
    const build::Build& build = *one.result;
    _running.erase(&one);
    // A build that another workload has just made is reused, and takes no calls.
    if (_unfinished.erase(&one) > 0 || !build.cached) {
      const std::size_t calls = build.cached ? 0 : build.log.size();
      std::size_t& usual = _usual_calls[one.request.workload->name];
      usual = std::max(usual, calls);
      _finished_calls += calls;
    }
    ++_done;
    if (build.cached) {
      ++_cached;
      return;
    }
    const char* const made = one.request.toolchain ? "built" : "copied";
    _progress.say(fmt::format(
        "[{}/{}] {} {}{}{}", _done, _total, build.failure ? "FAILED to build" : made, one.name,
        build.changed.empty() ? "" : ", as " + build.changed + " has changed", time_left()));
  }

  // Is called often, and reports the builds under way every few seconds.
  void tick() {
    constexpr double seconds_apart = 15;
    if (_since_report.seconds() < seconds_apart) {
      return;
    }
    _since_report = {};
    const std::lock_guard lock(_mutex);
    Strings running;
    for (auto& [one, calls] : _unfinished) {
      if (_running.contains(one)) {
        calls = _builder.count_compiler_calls(one->request);
        running.push_back(fmt::format("{} ({})", one->name,
                                      calls < one->compiler_calls
                                          ? fmt::format("{}%", 100 * calls / one->compiler_calls)
                                          : counted(calls, "compiler call")));
      }
    }
    if (!running.empty()) {
      _progress.status("building " + join(running, ", ") + time_left());
    }
  }

  std::string summary(std::string_view noun) const {
    return fmt::format("{}: {} from the cache, {} made in {}", counted(_total, noun), _cached,
                       _total - _cached, format_duration(_clock.seconds()));
  }

private:
  std::string time_left() const {
    constexpr std::size_t fewest_calls = 300; // before that, a first build is mostly configuring
    std::size_t made = _finished_calls;
    std::size_t left = 0;
    bool knows_all = true;
    for (const auto& [one, calls] : _unfinished) {
      const auto usual = _usual_calls.find(one->request.workload->name);
      knows_all = knows_all && usual != _usual_calls.end();
      made += calls;
      left += usual == _usual_calls.end() ? 0 : usual->second - std::min(usual->second, calls);
    }
    if (left == 0 || (_finished_calls == 0 && made < fewest_calls)) {
      return "";
    }
    return fmt::format(
        " ({} {} of building left)", knows_all ? "about" : "over",
        format_duration(_clock.seconds() * static_cast<double>(left) / static_cast<double>(made)));
  }

  const build::Builder& _builder;
  Progress& _progress;
  std::mutex _mutex;
  Stopwatch _clock;
  Stopwatch _since_report;
  std::size_t _total;
  std::size_t _done = 0;
  std::size_t _cached = 0;
  std::size_t _finished_calls = 0;
  std::set<const PendingBuild*> _running;
  // The builds that the cache lacked and that have not ended, each with its calls so far.
  std::map<const PendingBuild*, std::size_t> _unfinished;
  std::map<std::string, std::size_t> _usual_calls; // of one build, by workload
};

} // namespace

void make_builds(const std::vector<PendingBuild>& pending, std::string_view noun,
                 const build::Builder& builder, unsigned jobs, Progress& progress) {
  // The shim limits all builds together to `jobs` compilers. Running several builds at once keeps
  // the cores busy while one of them configures or links.
  constexpr unsigned most_at_once = 8;
  BuildProgress builds(pending, builder, progress);
  const auto ticker = repeat_in_background(std::chrono::milliseconds(20), [&] {
    try {
      builds.tick();
    } catch (const std::runtime_error&) { // NOLINT(bugprone-empty-catch): the build will report it
    }
  });
  parallel_for(pending.size(), std::min(jobs, most_at_once), [&](std::size_t index) {
    const PendingBuild& one = pending[index];
    builds.start(one);
    *one.result = builder.build(one.request);
    builds.finish(one);
  });
  progress.say(builds.summary(noun));
}

} // namespace flagcost::study
