#include "measure/methods/layout_draw.hpp"

namespace flagcost::measure {

unsigned LayoutDraw::next(Runner& runner, const Strings& variants,
                          const std::vector<stats::Rounds::Pair>& rounds, bool wants_more) {
  // Each set puts every object at all four 16-byte places in a cache line.
  constexpr unsigned first_count = 2 * layouts_in_a_set;
  run::Executor& executor = runner.executor();
  if (std::ranges::none_of(
          variants, [&](const std::string& variant) { return executor.can_move(variant); })) {
    return 0;
  }
  const MeasureSettings& settings = runner.study().settings;
  std::vector<std::size_t> uses(most_layouts + 1);
  for (const auto& [baseline, variant] : rounds) {
    const unsigned layout = std::min(std::max(baseline->layout, variant->layout), most_layouts);
    ++uses[layout];
    _count = std::max(_count, layout); // a resumed study has drawn them before
  }
  _count = settings.layouts > 0 ? settings.layouts : std::max(_count, first_count);
  const auto drawn = [&] { return std::span(uses).subspan(1, _count); };
  if (wants_more && settings.layouts == 0 &&
      std::ranges::min(drawn()) == std::ranges::max(drawn())) {
    const unsigned sets = _count / layouts_in_a_set;
    _count = std::min((sets + sets / 2) * layouts_in_a_set, most_layouts);
  }
  const auto layout =
      static_cast<unsigned>(std::ranges::min_element(drawn()) - drawn().begin()) + 1;
  // Linking disturbs the next round, so all that are drawn are linked at once.
  if (layout > _linked) {
    _linked = settings.runs > 0 ? std::min(std::max(settings.runs, layout), _count) : _count;
    for (const auto& [variant, reason] : executor.make_layouts(variants, _linked)) {
      runner.stop_moving(variant, reason);
    }
  }
  _highest_used = std::max(_highest_used, layout);
  return layout;
}

bool LayoutDraw::has_new(const MeasureSettings& settings, bool may_link) const {
  return _highest_used < _count || (may_link && settings.layouts == 0 && _count < most_layouts);
}

} // namespace flagcost::measure
