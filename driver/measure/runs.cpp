#include "measure/runs.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <random>

namespace flagcost::measure {
namespace {

std::string varying_output(const Output& found, const Output& expected) {
  return fmt::format("the output varies between runs of the baseline itself ({}), so no variant "
                     "can be checked; make it repeatable, narrow the check, or pass --no-check",
                     describe_difference(found, expected));
}

} // namespace

Runs::Runs(Executor& executor, ResultFile& file, const WorkloadRecord& workload)
    : _executor(executor), _file(file), _workload(workload) {
  for (const auto& run : file.results().runs) {
    if (run.workload == workload.name) {
      _next_round = std::max(_next_round, run.round + 1);
    }
  }
}

const std::string& Runs::baseline_of(const std::string& variant) const {
  return std::ranges::find(_file.results().study.variants, variant, &VariantRecord::name)->baseline;
}

bool Runs::has_failed(const std::string& variant) const {
  return contains(_failed, variant);
}

void Runs::give_up(const std::string& variant, Status status, const std::string& reason) {
  if (has_failed(variant)) {
    return;
  }
  _failed.push_back(variant);
  BuildRecord build = _file.results().build(_workload.name, variant);
  build.status = status;
  build.reason = reason;
  _file.set_build(build);
  for (const auto& other : _file.results().study.variants) {
    if (other.baseline == variant) {
      give_up(
          other.name, Status::missing,
          fmt::format("there is nothing to compare with, as {} is {}", variant, name_of(status)));
    }
  }
}

void Runs::add_note(const std::string& variant, const std::string& note) {
  BuildRecord build = _file.results().build(_workload.name, variant);
  if (!contains(build.notes, note)) {
    build.notes.push_back(note);
    _file.set_build(build);
  }
}

void Runs::check_output(const RunRecord& run, Attempt& attempt) {
  const std::string& baseline = baseline_of(run.variant);
  const Output& expected = _expected.try_emplace(baseline, attempt.output).first->second;
  if (attempt.output.sha256 == expected.sha256) {
    return;
  }
  attempt.status = Status::wrong_output;
  attempt.reason = fmt::format("the output differs from that of {}: {}", baseline,
                               describe_difference(attempt.output, expected));
  if (run.variant == baseline) {
    attempt.reason = varying_output(attempt.output, expected);
  } else if (run.phase != Phase::pilot) {
    // Before the variant is blamed: output that holds the time changes for the baseline too.
    const Attempt again = _executor.run_alone({baseline, run.layout});
    if (again.status == Status::ok && again.output.sha256 != expected.sha256) {
      give_up(baseline, Status::wrong_output, varying_output(again.output, expected));
    }
  }
}

bool Runs::store(RunRecord run, Attempt attempt) {
  if (attempt.status == Status::ok) {
    check_output(run, attempt);
  }
  const bool good = attempt.status == Status::ok;
  // The verdict goes first: a kill between the two commits must not hide a failure.
  if (!good && run.phase != Phase::pilot) {
    give_up(run.variant, attempt.status, attempt.reason);
  }
  run.status = attempt.status;
  run.wall_seconds = attempt.wall_seconds;
  run.cpu_seconds = attempt.cpu_seconds;
  run.peak_kib = attempt.peak_kib;
  if (good) {
    run.samples = std::move(attempt.samples);
    _cpu_seconds[run.variant] = attempt.cpu_seconds;
  }
  _file.add_run(run);
  if (good && attempt.survivors > 0) {
    add_note(run.variant, "the run left processes behind, which were ended; work that they had "
                          "not finished is not in the time");
  }
  return good;
}

bool Runs::warm_up(const std::string& variant, unsigned layout) {
  return round({variant}, Method::alternate, Phase::warm_up, layout);
}

double Runs::relative_length(const std::string& variant) const {
  const auto own = _cpu_seconds.find(variant);
  const auto base = _cpu_seconds.find(baseline_of(variant));
  return own != _cpu_seconds.end() && base != _cpu_seconds.end() ? own->second / base->second : 1;
}

std::vector<RunRequest> Runs::requests_for(const Strings& variants, unsigned layout) const {
  // Unequal turns spread the cost of switching unequally, so only a clear difference gets them.
  constexpr double clearly_longer = 1.3;
  constexpr double longest = 25;
  std::vector<RunRequest> requests;
  for (const auto& variant : variants) {
    const double length = relative_length(variant);
    requests.push_back({variant, layout, length > clearly_longer ? std::min(length, longest) : 1});
  }
  const std::uint64_t seed = _file.results().study.settings.seed;
  std::seed_seq seeds{seed, seed >> 32U, std::uint64_t{_next_round}};
  std::shuffle(requests.begin(), requests.end(), std::mt19937_64(seeds));
  return requests;
}

bool Runs::round(const Strings& variants, Method method, Phase phase, unsigned layout) {
  const std::vector<RunRequest> requests = requests_for(variants, layout);
  RunRecord run{.workload = _workload.name,
                .phase = phase,
                .method = method,
                .round = _next_round++,
                .round_size = static_cast<unsigned>(requests.size()),
                .layout = layout};
  const bool together = method == Method::lockstep;
  const auto attempts = together ? _executor.run_in_lockstep(requests) : std::vector<Attempt>();
  bool all_good = true;
  for (std::size_t i = 0; i < requests.size(); ++i) {
    run.variant = requests[i].variant;
    all_good = store(run, together ? attempts[i] : _executor.run_alone(requests[i])) && all_good;
  }
  return all_good;
}

} // namespace flagcost::measure
