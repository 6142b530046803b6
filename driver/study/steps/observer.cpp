#include "study/steps/observer.hpp"

#include "verify/plug_ins.hpp"

namespace flagcost::study {
namespace {

std::vector<fs::path> programs_made_by(const build::Build& build) {
  std::vector<fs::path> programs = build::programs_in(build.tree);
  for (const auto& [file, sha256] : build.outside.written) {
    if (kind_of_file(file) == FileKind::program) {
      programs.push_back(file);
    }
  }
  return programs;
}

} // namespace

bool Observer::is_watching() const {
  return _runner.workload().is_run() && _runner.study().settings.watches_files;
}

bool Observer::watch_first_run(const std::string& variant) {
  if (!is_watching() || _first_runs.contains(variant)) {
    return !_runner.has_failed(variant);
  }
  const run::Attempt& first = _first_runs[variant] =
      _runner.executor()
          .run({{.variant = variant, .watch = run::Watch::files}}, run::time_by_wall_clock)
          .front();
  const run::Traces& traces = first.used.traces;
  // It gets no second try without the watch, in which it could take a user's file unseen.
  if (first.failure) {
    _runner.give_up(variant, *first.failure);
  }
  if (!traces.exclusive.empty()) {
    _runner.objection_to_overlap =
        fmt::format("its runs would share {}", traces.exclusive.front().string());
  }
  return !_runner.has_failed(variant);
}

std::optional<std::string> Observer::describe_refused_plug_in(const Variant& variant) const {
  const auto first = _first_runs.find(variant.name);
  if (first == _first_runs.end()) {
    return std::nullopt;
  }
  return verify::describe_refused_plug_in(
      variant, _runner.workload(), _prepared.builds.at(variant.name).tree, first->second.used);
}

std::vector<verify::OtherBuild> Observer::builds_besides(const build::Build& build) const {
  std::vector<verify::OtherBuild> others;
  for (const auto& [variant, other] : _prepared.builds) {
    if (!other.tree.empty() && other.tree != build.tree) {
      others.push_back({variant, _runner.baseline_of(variant) == variant, &other});
    }
  }
  return others;
}

bool Observer::add_runs_to(verify::Evidence& evidence) {
  const std::string& variant = evidence.variant.name;
  if (!watch_first_run(variant)) {
    return false;
  }
  const auto warm = _runner.warm_up(variant, run::Watch::threads);
  if (!warm) {
    return false;
  }
  if (is_watching()) {
    const run::Attempt& first = _first_runs.at(variant);
    evidence.is_watched = true;
    evidence.used = first.used;
    evidence.read_files = first.used.opened;
  }
  evidence.used.busy_threads = warm->busy_threads;
  evidence.used.cores = warm->cores;
  return true;
}

std::optional<verify::Evidence> Observer::gather_evidence(const Variant& variant) {
  const Workload& workload = _runner.workload();
  const build::Build& build = _prepared.builds.at(variant.name);
  verify::Evidence evidence{.workload = workload,
                            .variant = variant,
                            .build = build,
                            .programs = programs_made_by(build),
                            .others = builds_besides(build),
                            .stack = _prepared.stacks.at(variant.name),
                            .baseline_stack = _prepared.stacks.at(variant.baseline)};
  if (workload.is_run() && !add_runs_to(evidence)) {
    return std::nullopt;
  }
  // Without a watched run, all the programs that the build installs count as used.
  evidence.used.opened = filtered(evidence.programs, [&](const fs::path& program) {
    return evidence.is_watched ? std::ranges::binary_search(evidence.read_files, program)
                               : is_within(program, build.tree / workload.build.installed_in);
  });
  return evidence;
}

} // namespace flagcost::study
