#include "study/steps/steps.hpp"
#include "support/parallel.hpp"
#include "support/quantity.hpp"

namespace flagcost::study {
namespace {

struct PendingBuild {
  build::BuildRequest request;
  std::string name;
  build::Build* result = nullptr;
};

// Makes room for each build in its workload. The list goes variant by variant, so that it is known
// early how long each workload takes to build.
std::vector<PendingBuild> list_builds(const Plan& plan, std::vector<PreparedWorkload>& workloads) {
  const MeasureSettings& settings = plan.study.settings;
  std::vector<PendingBuild> pending;
  for (const auto& variant : plan.study.variants) {
    for (auto& prepared : workloads) {
      if (prepared.why_no_source || plan.unsupported.contains(variant.name)) {
        continue;
      }
      auto& layouts = prepared.builds[variant.name];
      layouts.resize(settings.layouts);
      for (unsigned layout = 0; layout < settings.layouts; ++layout) {
        const unsigned seed = settings.padding_seed(layout);
        pending.push_back(
            {{&prepared.workload, &prepared.sources.at(variant.name),
              variant.is_prebuilt() ? nullptr : plan.toolchains.at(variant.name).get(),
              variant.flags, seed, settings.long_step_seconds()},
             fmt::format("{} under {}{}", prepared.workload.name, variant.name,
                         seed > 0 ? fmt::format(", layout {}", seed) : ""),
             &layouts[layout]});
      }
    }
  }
  return pending;
}

// Reports each finished build. It estimates the time left from the mean cost of each workload's
// builds so far.
class BuildCounter {
public:
  explicit BuildCounter(const std::vector<PendingBuild>& pending) : _total(pending.size()) {
    for (const auto& one : pending) {
      ++_workloads[one.request.workload].waiting;
    }
  }

  void count(const PendingBuild& one, Progress& progress) {
    const std::lock_guard lock(_mutex);
    BuildTimes& costs = _workloads[one.request.workload];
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

  std::string summary() const {
    return fmt::format("{}: {} from the cache, {} made in {}", counted(_total, "build"), _cached,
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
  std::map<const Workload*, BuildTimes> _workloads;
};

} // namespace

void build_all(const Plan& plan, std::vector<PreparedWorkload>& workloads,
               const build::Builder& builder, unsigned jobs, Progress& progress) {
  // The shim limits all builds together to `jobs` compilers. Running several builds at once keeps
  // the cores busy while one of them configures or links.
  constexpr unsigned most_at_once = 8;
  const std::vector<PendingBuild> pending = list_builds(plan, workloads);
  BuildCounter counter(pending);
  parallel_for(pending.size(), std::min(jobs, most_at_once), [&](std::size_t index) {
    const PendingBuild& one = pending[index];
    progress.status("building " + one.name);
    *one.result = builder.build(one.request);
    counter.count(one, progress);
  });
  progress.say(counter.summary());
}

} // namespace flagcost::study
