#include "output/audits/gate_sections.hpp"

namespace flagcost::output {

using namespace policy;

void AlertGroups::add(const Alert& alert) {
  const bool is_alone = alert.package.empty();
  Group& group = _groups[{is_alone ? alert.path : alert.package, alert.mitigation,
                          alert.excuse.empty() ? alert.reason : alert.excuse}];
  if (++group.count <= _most_files) {
    const std::string functions = function_list(alert.functions, _most_functions);
    group.files.push_back(fmt::format("{}{}{}", is_alone ? "" : alert.name + ": ", alert.state,
                                      functions.empty() ? "" : ", in " + functions));
  }
}

Grid AlertGroups::grid(const std::string& reason_title) const {
  Grid grid = grid_of_prose({"Package or file", "Mitigation", "Found", reason_title});
  for (const auto& [key, group] : _groups) {
    const auto& [package, mitigation, reason] = key;
    const std::size_t more = group.count - group.files.size();
    grid.add_texts(
        {package, mitigation,
         join(group.files, "; ") + (more > 0 ? "; and " + counted(more, "more file") : ""),
         reason});
  }
  return grid;
}

Section input_section(const Batch& batch) {
  Grid grid = grid_of_labelled({});
  for (const inventory::Input& input : batch.inputs) {
    grid.add({{"Input", Tone::strong}, {input.path}});
    for (const auto& [label, value] : {std::pair("SHA-256", input.sha256),
                                       {"Image tag", input.tag},
                                       {"Image digest", input.digest}}) {
      grid.add({{label}, {value}}, GridRow::Kind::detail);
    }
  }
  grid.add({{"Baseline", Tone::strong}, {batch.request.baseline}}, GridRow::Kind::detail);
  return {"inputs", "Inputs",
          batch.inputs.empty() && batch.request.baseline.empty() ? std::vector<Block>()
                                                                 : std::vector<Block>{grid}};
}

// A variant's requirements for the several architectures share a row.
Section requirement_section(const Enforcer& enforcer) {
  std::vector<std::pair<Strings, Score>> rows;
  for (const Requirement& requirement : enforcer.policy().requirements) {
    const std::string code =
        join(distinct({join(requirement.paths, ", "),
                       requirement.is_from_variant ? "" : requirement.architecture,
                       join(requirement.languages, ", "),
                       requirement.is_only_for_programs ? "programs" : ""}),
             "; ");
    const Strings texts{requirement.demand(),
                        requirement.place.empty() ? "--require" : requirement.place,
                        code.empty() ? "all" : code};
    const Score score = enforcer.score_of(requirement);
    if (auto* const same = find_by(rows, texts, &std::pair<Strings, Score>::first)) {
      same->second += score;
    } else if (score.checks > 0 || !requirement.is_from_variant) {
      rows.emplace_back(texts, score);
    }
  }
  Grid grid{{{"mitigation"},
             {"asked by"},
             {"of"},
             {"files", Content::numbers},
             {"excused", Content::numbers},
             {"failed", Content::numbers}}};
  for (const auto& [texts, score] : rows) {
    std::size_t excused = 0;
    for (const std::size_t count : std::views::values(score.excused)) {
      excused += count;
    }
    grid.add({{texts[0]},
              {texts[1]},
              {texts[2]},
              {std::to_string(score.checks)},
              {std::to_string(excused)},
              {std::to_string(score.failures), score.failures > 0 ? Tone::bad : Tone::plain}});
  }
  return {"requirements", "Requirements", {grid}};
}

Section waiver_section(const Enforcer& enforcer) {
  Grid grid = grid_of_prose(
      {"Place", "State", "Files", "Mitigations", "Functions", "Languages", "Reason", "Expires"});
  for (const Waiver& waiver : enforcer.policy().waivers) {
    const auto listed = [](const Strings& list) { return list.empty() ? "all" : join(list, ", "); };
    grid.add_texts({waiver.place, std::string(name_of(enforcer.state_of(waiver))),
                    listed(waiver.paths), listed(waiver.mitigations), listed(waiver.functions),
                    listed(waiver.languages), waiver.reason, waiver.expires});
  }
  return {"waivers", "Waivers", {grid}};
}

} // namespace flagcost::output
