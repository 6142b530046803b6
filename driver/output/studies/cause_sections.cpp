#include "base/support/quantity.hpp"
#include "output/studies/sections.hpp"
#include "results/compare/ablation.hpp"

// The sections on where the cost comes from: which flag, and which line of source.
namespace flagcost::output {
namespace {

std::string describe_loss(const Ablation::Part& part) {
  const bool may_be_costly = !part.alone || (differs(*part.alone) && part.alone->ratio > 1);
  return fmt::format("Left out: {}{}. {}", part.name,
                     may_be_costly ? ""
                                   : ", although its mean cost alone is not shown to be above zero",
                     part.purpose.empty() ? "Whatever it defends against is exposed."
                                          : "That gives up this defence. " + part.purpose + ".");
}

std::string_view interaction_in(const Slowdown& excess) {
  if (differs(excess)) {
    return "the costs do not add up";
  }
  return excess.verdict == stats::Verdict::unresolved
             ? "too uncertain to say whether the costs add up"
             : "the data show no interaction";
}

std::string describe_ablation(const Ablation& ablation) {
  Strings sentences{"'Added last' is the whole set against the set without that part."};
  if (ablation.excess) {
    sentences.push_back(
        fmt::format("Together the parts cost {}, and their costs alone multiply to {}. The whole "
                    "divided by that product is {}: {}.",
                    format_slowdown(*ablation.whole), format_slowdown(*ablation.product),
                    format_slowdown(*ablation.excess), interaction_in(*ablation.excess)));
  }
  if (ablation.subset_cost) {
    for (const auto& part : ablation.parts) {
      if (!contains(ablation.subset_parts, part.name)) {
        sentences.push_back(describe_loss(part));
      }
    }
  }
  return join(sentences, " ");
}

std::string where_is(const AnnotatedLine& line) {
  return fmt::format("{}{}{}{}", name_of(line.kind),
                     line.line == 0 ? "" : fmt::format(" at {}:{}", line.file, line.line),
                     line.detail.empty() ? "" : ": " + line.detail, describe_check(line.check));
}

std::vector<Block> blocks_of(const Explanation& explanation) {
  const auto share = [&](double part) {
    return GridCell{explanation.sampled ? format_share(part) : ""};
  };
  Grid grid{{{"Where"},
             {"Share", Content::numbers},
             {"±SE", Content::numbers},
             {"Source", Content::prose}}};
  Strings notes;
  for (const auto& function : explanation.functions) {
    grid.add({{function.name, Tone::strong}, share(function.share), share(function.share_error)});
    for (const auto& site : function.sites) {
      grid.add({{"  ↳ " + where_is(site)}, share(site.share), {}, {std::string(trim(site.text))}});
      notes.push_back(
          site.advice.empty() ? "" : fmt::format("{}:{}: {}", site.file, site.line, site.advice));
    }
    if (explanation.sampled && !function.sites.empty()) {
      grid.add({{"  ↳ on no line"}, share(function.unattributed())});
    }
  }
  for (const auto& site : explanation.unprotected) {
    notes.push_back("Unprotected: " + where_is(site));
  }
  append(notes, explanation.notes);
  return {Paragraph{explanation.workload + " under " + explanation.column(), Tone::strong},
          Paragraph{clear_cause(explanation) ? "" : explanation.summary}, grid,
          List{distinct(notes)}};
}

} // namespace

std::string describe_check(const CheckDetails& check) {
  return (check.part.empty() ? "" : ", from " + check.part) +
         (check.unvectorised_loop == 0
              ? ""
              : fmt::format("; it keeps the loop on line {} from being vectorised",
                            check.unvectorised_loop));
}

const FunctionCost* clear_cause(const Explanation& explanation) {
  const auto top = std::ranges::max_element(explanation.functions, {}, &FunctionCost::share);
  const bool is_clear = explanation.sampled && top != explanation.functions.end() &&
                        top->kind != CodeKind::remainder && top->share > 2 * top->share_error &&
                        explanation.variant_seconds > explanation.baseline_seconds;
  return is_clear ? &*top : nullptr;
}

std::string conclusion_of(const Explanation& explanation) {
  const FunctionCost* const top = clear_cause(explanation);
  if (!top) {
    return explanation.sampled ? explanation.summary : "";
  }
  const bool has_site = !top->sites.empty() && top->sites.front().share > 0;
  return fmt::format("{} Of the added time, {} lies in {}{}.", explanation.summary,
                     format_share(top->share), top->name,
                     has_site
                         ? fmt::format(", and {} on its {}", format_share(top->sites.front().share),
                                       where_is(top->sites.front()))
                         : "");
}

Section ablation_section(const Table& table, Medium /*medium*/) {
  const auto ablation = ablation_of(table);
  if (!ablation) {
    return {};
  }
  Grid grid{{{"parts of " + ablation->set},
             {"alone", Content::numbers},
             {"added last", Content::numbers}}};
  for (const auto& part : ablation->parts) {
    grid.add({{"  " + part.name}, slowdown_cell(part.alone), slowdown_cell(part.added_last)});
  }
  return {"ablation", "Which flag costs", {grid, Paragraph{describe_ablation(*ablation)}}, "Parts"};
}

Section explanation_section(const Table& table, Medium /*medium*/) {
  Section section{"why", "Where the time went", {}, "Why"};
  for (const auto& explanation : table.explanations) {
    append(section.blocks, blocks_of(explanation));
  }
  return section;
}

} // namespace flagcost::output
