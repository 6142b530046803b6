#include "measure/run/build_request.hpp"

#include "base/host/host.hpp"
#include "base/support/hash.hpp"
#include "measure/run/process_executor.hpp"

namespace flagcost::run {
namespace {

// Leaves what the run only read, and what is still there after it.
FileUses lasting_inputs(FileUses uses) {
  std::erase_if(uses, [](const auto& entry) {
    const auto& [path, use] = entry;
    std::error_code gone;
    return use.has_write() || !(use.has(Access::read) || use.has(Access::list)) ||
           !fs::exists(path, gone) || is_within(path, "/proc") || is_within(path, "/sys") ||
           is_within(path, "/dev");
  });
  return uses;
}

// Returns the run that gives the build its profile, if it needs one. That is the workload with the
// variant's training script in place of the timed step.
std::optional<build::Training> training_for(const Study& study, const Workload& workload,
                                            const Variant& variant) {
  if (variant.training.empty()) {
    return std::nullopt;
  }
  Workload trained = workload;
  trained.run.script = variant.training;
  trained.parts.clear();
  trained.metrics = filtered(trained.metrics, &Metric::on_request); // they make up $WITH
  for (Metric& metric : trained.metrics) {
    metric.pattern.clear();
  }
  trained.check = {.whole_stdout = false};
  // Counting slows a program down, and other builds are under way beside it.
  constexpr double longer = 5;
  Study alone{.settings = study.settings, .variants = {variant}};
  alone.settings.timeout_seconds *= longer;

  Strings fields{trained.name, trained.recipe, variant.training};
  append(fields, names_of(trained.metrics));
  const auto train = [alone, trained,
                      cache = study.cache](const fs::path& tree, const fs::path& profile,
                                           FileUses& inputs) -> std::optional<std::string> {
    const std::string& name = alone.variants.front().name;
    Progress progress(Progress::Lines::pass);
    ProcessExecutor executor(alone, trained, {{name, tree}}, usable_cpus(), cache, progress);
    if (const auto reason = executor.make_input(name)) {
      return "while training, " + *reason;
    }
    remove_tree(profile); // the build and the input step may have run its programs too
    const FileWatch watch;
    const auto run_watched = [&](std::vector<ReadyRun> runs) {
      for (ReadyRun& run : runs) {
        run.command = alone.settings.watches_files ? watch.watched(run.command) : run.command;
      }
      return time_by_wall_clock(runs);
    };
    const auto failure = executor.run({{name}}, run_watched).front().failure;
    inputs = lasting_inputs(watch.uses());
    return failure ? std::optional("while training, " + failure->reason) : std::nullopt;
  };
  return build::Training{sha256_of_fields(fields), train};
}

} // namespace

build::BuildRequest request_for(const Study& study, const Workload& workload,
                                const Variant& variant, const source::Snapshot& source,
                                const build::Toolchain* toolchain,
                                const build::LibraryFiles& libraries) {
  return {.workload = &workload,
          .source = &source,
          .toolchain = toolchain,
          .flags = variant.flags,
          .libraries = libraries,
          .training = training_for(study, workload, variant),
          .patch = variant.patch};
}

} // namespace flagcost::run
