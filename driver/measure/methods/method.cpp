#include "measure/methods/method.hpp"

#include "measure/methods/pausing.hpp"
#include "measure/methods/runner.hpp"

namespace flagcost::measure {

namespace {

// The methods in the order in which they are preferred. The last one accepts every variant.
constexpr std::array all_methods{slices, lockstep, alternation};

} // namespace

const Method& method_with(MethodId id) {
  for (const auto method : all_methods) {
    if (method().id() == id) {
      return method();
    }
  }
  fail("'{}' is no measuring method", name_of(id));
}

MethodsByVariant choose_methods(Runner& runner, MethodsByVariant variants, Progress& progress) {
  const MethodId asked = runner.study().settings.method;
  if (asked != MethodId::alternate) {
    find_pausable(runner, transformed(std::views::keys(variants), std::identity()));
  }
  for (const auto method : all_methods) {
    if (asked != MethodId::automatic && asked != method().id() && method != all_methods.back()) {
      continue;
    }
    std::map<std::string, Strings> undecided; // by baseline
    for (const auto& variant : runner.study().variants) {
      const auto entry = variants.find(variant.name);
      if (entry != variants.end() && entry->second == MethodId::automatic &&
          !variant.is_baseline()) {
        undecided[variant.baseline].push_back(variant.name);
      }
    }
    for (const auto& [baseline, names] : undecided) {
      for (const auto& name : method().accept(runner, names, progress)) {
        variants[name] = method().id();
      }
    }
  }
  return variants;
}

} // namespace flagcost::measure
