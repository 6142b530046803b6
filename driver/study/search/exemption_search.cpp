#include "study/search/exemption_search.hpp"

#include "results/compare/wording.hpp"
#include "study/explain/explain.hpp"
#include "study/search/candidate_search.hpp"
#include "study/search/patches.hpp"

namespace flagcost::study {
namespace {

// Sites that one edit exempts count as one, at the costliest of them. The costliest come first.
std::vector<AnnotatedLine> sites_to_exempt(const Explanation& explanation) {
  constexpr double least_share = 0.03;
  std::vector<AnnotatedLine> all;
  for (const FunctionCost& function : explanation.functions) {
    append(all, filtered(function.sites, [](auto& site) {
             return site.share > 0 && !site.check.exemptions.empty();
           }));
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

// Measures the last exemption in the same rounds as the variant with those before it.
compare::Table measure_last(Plan plan, const std::vector<Exemption>& exemptions,
                            const RunOptions& options) {
  const Variant variant = plan.study.variants.back();
  for (std::size_t count = std::max<std::size_t>(exemptions.size() - 1, 1);
       count <= exemptions.size(); ++count) {
    add_to_plan(plan, exempted_variant(variant, std::span(exemptions).first(count)));
  }
  if (exemptions.size() > 1) {
    plan.study.variants.erase(plan.study.variants.begin() + 1);
  }
  Progress status(Progress::Lines::pass);
  return compare::make_table(run_aside(plan, options, status));
}

} // namespace

Variant exempted_variant(Variant variant, std::span<const Exemption> exemptions) {
  variant.description = fmt::format("{} with {}, and so less protected", variant.name,
                                    counted(exemptions.size(), "exemption"));
  variant.name = exemptions.back().column;
  variant.patch = join(transformed(exemptions, &Exemption::patch), "");
  return variant;
}

void search_exemptions(const Plan& plan, const Results& first, const RunOptions& options,
                       const compare::Budget& budget, double seconds, Tuning& tuning,
                       Progress& progress) {
  const Stopwatch clock;
  const std::size_t most = budget.time ? 8 : 3;
  tuning.has_tried_exemptions = true;
  if (is_within_budget(compare::make_table(first), 1, budget)) {
    tuning.why_no_exemptions = fmt::format("{} fits the budget as it is", tuning.variant);
    return;
  }
  Progress status(Progress::Lines::pass);
  const Explanation explanation = explain::explain(first,
                                                   {.variant = tuning.variant,
                                                    .seconds = options.settings.max_seconds,
                                                    .takes_suite = true,
                                                    .jobs = options.jobs},
                                                   status);
  const Workload& workload = first.study.workloads.front();
  const auto source = source::SourceCache(options.cache)
                          .find(workload.provenance.source_sha256, workload.provenance.source);
  Patches patches(source ? source->folder : fs::path(), workload.build.copy_to);
  std::vector<Exemption>& kept = tuning.exemptions;
  bool has_tried = false;
  for (const AnnotatedLine& site : sites_to_exempt(explanation)) {
    for (const SourceEdit& edit : site.check.exemptions) {
      const auto patch = patches.patch_for(edit);
      if (!patch || kept.size() == most || (has_tried && clock.seconds() > seconds)) {
        continue;
      }
      has_tried = true;
      kept.push_back({patches.name_of(site.file), site.line, site.kind, edit.gives_up, *patch,
                      fmt::format("{}-exempt-{}", tuning.variant, kept.size() + 1)});
      const compare::Table table = measure_last(plan, kept, options);
      const auto failed = table.subtables.front().failed_cells(2);
      const auto change = failed.empty()
                              ? compare::quotient(table.geomeans[2], table.geomeans[1], 0)
                              : std::nullopt;
      const bool helps = change && is_gain(*change);
      progress.say(fmt::format(
          "exempting {}:{}: {}", kept.back().file, site.line,
          change ? compare::format_slowdown(*table.geomeans[2]) + (helps ? ", a gain" : ", no gain")
          : failed.empty() ? "no number"
                           : fmt::format("{}: {}", name_of(failed[0].status), failed[0].reason)));
      if (helps && is_within_budget(table, 2, budget)) {
        return;
      }
      if (helps) {
        patches.keep(edit);
        break;
      }
      kept.pop_back();
    }
  }
  if (kept.empty()) {
    tuning.why_no_exemptions =
        !explanation.sampled ? "the kernel allows no sampling, so the costly sites are not known"
        : has_tried          ? "none of those that were tried was shown to help"
                             : "no site that a patch can exempt has 3% of the cost";
  }
}

} // namespace flagcost::study
