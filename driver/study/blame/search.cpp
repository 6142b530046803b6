#include "study/blame/search.hpp"

namespace flagcost::blame {
namespace {

// Adds at most `more` parts to those that are dropped, until each cause has lost one.
bool drop_more(Strings& dropped, std::size_t more, const std::vector<Strings>& causes) {
  const auto whole = std::ranges::find_if(
      causes, [&](const Strings& cause) { return without(cause, dropped) == cause; });
  if (whole == causes.end()) {
    return true;
  }
  for (const std::string& part :
       std::views::reverse(*whole) | std::views::take(more > 0 ? whole->size() : 0)) {
    dropped.push_back(part);
    if (drop_more(dropped, more - 1, causes)) {
      return true;
    }
    dropped.pop_back();
  }
  return false;
}

} // namespace

// Each round finds the shortest start of the list that fails. Its last part is needed, and no later
// one is.
Strings parts_that_fail(Strings parts, const FailsWith& fails, const FailsWith& is_enough) {
  Strings needed;
  while (!parts.empty()) {
    const auto passes_with = [&](std::ptrdiff_t count) {
      Strings tried(parts.begin(), parts.begin() + count);
      append(tried, needed);
      return !fails(tried);
    };
    const auto counts = std::views::iota(std::ptrdiff_t{needed.empty() ? 1 : 0}, std::ssize(parts));
    const auto first = std::ranges::partition_point(counts, passes_with);
    const std::ptrdiff_t count = first == counts.end() ? std::ssize(parts) : *first;
    if (count == 0) {
      break;
    }
    parts.resize(static_cast<std::size_t>(count));
    needed.insert(needed.begin(), parts.back());
    parts.pop_back();
    if (!parts.empty() && is_enough(needed)) {
      break;
    }
  }
  return needed;
}

Strings fewest_to_drop(const Strings& parts, const std::vector<Strings>& causes) {
  const auto in_order = [&](const Strings& some) {
    return filtered(parts, [&](const std::string& part) { return contains(some, part); });
  };
  Strings dropped;
  for (std::size_t count = 0;
       count <= parts.size() && !drop_more(dropped, count, transformed(causes, in_order));
       ++count) {
  }
  return in_order(dropped);
}

} // namespace flagcost::blame
