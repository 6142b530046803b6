#include "study/search/exemption_search.hpp"

#include "base/support/interrupt.hpp"
#include "results/compare/tuning.hpp"
#include "results/compare/wording.hpp"
#include "study/explain/explain.hpp"
#include "study/search/candidate_search.hpp"
#include "study/search/patches.hpp"

namespace flagcost::study {
namespace {

// Sites that one edit exempts count as one, at the costliest of them. The costliest come first.
std::vector<AnnotatedLine> sites_to_exempt(const Explanation& explanation) {
  constexpr double least_share = 0.01;
  std::vector<AnnotatedLine> all;
  for (const FunctionCost& function : explanation.functions) {
    append(all,
           filtered(function.sites, [](auto& site) { return !site.check.exemptions.empty(); }));
  }
  // The time of a check only ever adds, but noise can make the whole seem to be a saving.
  for (AnnotatedLine& site : all) {
    site.share = std::abs(site.share);
  }
  std::ranges::stable_sort(all, std::greater(), &AnnotatedLine::share);
  std::vector<AnnotatedLine> sites;
  for (const AnnotatedLine& site : all) {
    if (auto* const same = find_by(sites, site.check.exemptions.front(),
                                   [](auto& one) { return one.check.exemptions.front(); })) {
      same->share += site.share;
    } else {
      sites.push_back(site);
    }
  }
  std::ranges::stable_sort(sites, std::greater(), &AnnotatedLine::share);
  return filtered(sites, [](const AnnotatedLine& site) { return site.share >= least_share; });
}

struct ExemptionTrial {
  AnnotatedLine site;
  SourceEdit edit;
  double gain = 0;       // the slowdown that it seems to take away
  bool is_shown = false; // that is more than noise
};

// Measures each trial's edit by itself, in the same rounds as the variant. Returns whether any
// could be tried.
bool measure_alone(std::vector<ExemptionTrial>& trials, Plan plan, const Patches& patches,
                   RunOptions options, Progress& progress) {
  const Variant variant = plan.study.variants.back();
  std::erase_if(trials, [&](const ExemptionTrial& trial) {
    const auto patch = patches.patch_for(trial.edit);
    if (patch) {
      const Exemption alone{
          .kind = trial.site.kind,
          .patch = *patch,
          .column = fmt::format("{}-trial-{}", variant.name, plan.study.variants.size())};
      add_to_plan(plan, exempted_variant(variant, {&alone, 1}));
    }
    return !patch;
  });
  if (trials.empty()) {
    return false;
  }
  progress.say("trying " + counted(trials.size(), "exemption"));
  options.settings.max_seconds *= static_cast<double>(plan.study.variants.size()) / 2;
  const compare::Table table = compare::make_table(run_aside(plan, options));
  for (std::size_t column = 2; ExemptionTrial & trial : trials) {
    const auto failed = table.subtables.front().failed_cells(column);
    const bool is_faster = compare::is_faster_than(table, column, 1);
    const auto& mean = table.geomeans[column++];
    const auto change =
        failed.empty() ? compare::quotient(mean, table.geomeans[1], 0) : std::nullopt;
    trial.gain = change ? table.geomeans[1]->ratio - mean->ratio : 0;
    trial.is_shown = change && (is_gain(*change) || is_faster);
    const std::string failure =
        failed.empty() ? "no number"
                       : fmt::format("{}: {}", name_of(failed[0].status), failed[0].reason);
    progress.say(fmt::format(
        "exempting {}:{}: {}", patches.name_of(trial.site.file), trial.site.line,
        change ? compare::format_slowdown(*mean) + (trial.is_shown ? ", a gain" : ", no clear gain")
               : failure));
  }
  return true;
}

// A gain that seems worth having but is within the noise gets a second, longer trial. That needs no
// new build.
void measure_unclear_again(std::vector<ExemptionTrial>& trials, double cost, const Plan& plan,
                           const Patches& patches, RunOptions options, Progress& progress) {
  constexpr double least_share = 0.05;
  constexpr double times_as_long = 6;
  const auto is_unclear = [&](const ExemptionTrial& trial) {
    return !trial.is_shown && trial.gain > least_share * cost;
  };
  std::vector<ExemptionTrial> unclear = filtered(trials, is_unclear);
  std::erase_if(trials, is_unclear);
  options.settings.max_seconds *= times_as_long;
  options.settings.precision /= std::sqrt(times_as_long);
  measure_alone(unclear, plan, patches, options, progress);
  append(trials, unclear);
}

Explanation explain_aside(const Results& first, const RunOptions& options) {
  Progress status(Progress::Lines::pass);
  return explain::explain(first,
                          {.variant = first.study.variants.back().name,
                           .seconds = options.settings.max_seconds,
                           .takes_suite = true,
                           .jobs = options.jobs},
                          status);
}

} // namespace

Variant exempted_variant(Variant variant, std::span<const Exemption> exemptions) {
  variant.description = fmt::format("{} with {}, and so less protected", variant.name,
                                    counted(exemptions.size(), "exemption"));
  variant.name = exemptions.back().column;
  variant.patch = join(transformed(exemptions, &Exemption::patch), "");
  variant.exempted = filtered(variant.mitigations, [&](const std::string& mitigation) {
    return std::ranges::any_of(
        exemptions, [&](const Exemption& one) { return is_check_of(one.kind, mitigation); });
  });
  return variant;
}

void search_exemptions(const Plan& plan, const Results& first, const RunOptions& options,
                       const compare::Budget& budget, double seconds, Tuning& tuning,
                       Progress& progress) {
  const Stopwatch clock;
  const std::size_t most_kept = budget.time ? 8 : 3;
  const std::size_t most_tried = std::max<std::size_t>(most_kept, 6);
  tuning.has_tried_exemptions = true;
  tuning.budget = budget.time.value_or(-1);
  tuning.budget_on = budget.on;
  const compare::Table table = compare::make_table(first);
  if (is_within_budget(table, 1, budget)) {
    tuning.why_no_exemptions = fmt::format("{} fits the budget as it is", tuning.variant);
    return;
  }
  const Explanation explanation = explain_aside(first, options);
  const Workload& workload = first.study.workloads.front();
  const auto source = source::SourceCache(options.cache)
                          .find(workload.provenance.source_sha256, workload.provenance.source);
  Patches patches(source ? source->folder : fs::path(), workload.build.copy_to);

  // A site gets its next wider exemption only if the narrower one has not helped. Wider ones come
  // last, since much of their gain may be that of the narrow ones within them.
  std::vector<AnnotatedLine> sites = sites_to_exempt(explanation);
  sites.resize(std::min(sites.size(), most_tried));
  std::vector<ExemptionTrial> gains;
  bool has_tried = false;
  for (std::size_t width = 0; !sites.empty() && gains.size() < most_kept; ++width) {
    std::vector<ExemptionTrial> trials;
    for (const AnnotatedLine& site : sites) {
      if (!find_by(trials, site.check.exemptions.at(width), &ExemptionTrial::edit)) {
        trials.push_back({site, site.check.exemptions[width]});
      }
    }
    try {
      std::optional<TimeLimit> limit;
      if (has_tried) {
        limit.emplace(seconds - clock.seconds());
      }
      has_tried = measure_alone(trials, plan, patches, options, progress) || has_tried;
      if (std::ranges::count(trials, true, &ExemptionTrial::is_shown) + std::ssize(gains) <
          static_cast<std::ptrdiff_t>(most_kept)) {
        measure_unclear_again(trials, table.geomeans[1]->ratio - 1, plan, patches, options,
                              progress);
      }
    } catch (const OutOfTime&) {
      // What this round has shown so far still counts.
      tuning.ran_out_of_time = true;
      sites.clear();
    }
    std::ranges::stable_sort(trials, std::greater(), &ExemptionTrial::gain);
    append(gains, filtered(trials, &ExemptionTrial::is_shown));
    std::erase_if(sites, [&](const AnnotatedLine& site) {
      return site.check.exemptions.size() == width + 1 ||
             find_by(gains, site.check.exemptions[width], &ExemptionTrial::edit);
    });
  }
  for (const ExemptionTrial& trial : gains) {
    if (const auto patch = patches.patch_for(trial.edit);
        patch && tuning.exemptions.size() < most_kept) {
      patches.keep(trial.edit);
      tuning.exemptions.push_back(
          {patches.name_of(trial.site.file), trial.site.line, trial.site.kind,
           trial.edit.gives_up + (tuning.exemptions.empty() ? "; " + trial.edit.keeps : ""), *patch,
           fmt::format("{}-exempt-{}", tuning.variant, tuning.exemptions.size() + 1)});
    }
  }
  if (!explanation.sampled) {
    tuning.why_no_exemptions = "the kernel allows no sampling, so the costly sites are not known";
  } else if (gains.empty()) {
    tuning.why_no_exemptions = has_tried ? "none of those that were tried was shown to help"
                                         : "no site that a patch can exempt has 1% of the cost";
  }
}

} // namespace flagcost::study
