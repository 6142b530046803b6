#pragma once

// Operations on whole lists, which C++20's ranges lack.

#include <algorithm>
#include <functional>
#include <ranges>
#include <string>
#include <vector>

namespace flagcost {

using Strings = std::vector<std::string>;

// Returns the result of a function, or the value of a member, for each item.
template <typename List, typename Function>
auto transformed(List&& list, Function function) {
  std::vector<std::decay_t<std::invoke_result_t<Function&, std::ranges::range_reference_t<List>>>>
      results;
  std::ranges::transform(list, std::back_inserter(results), std::ref(function));
  return results;
}

// Returns copies of the items for which `keep` is true.
template <typename List, typename Predicate>
auto filtered(const List& list, Predicate keep) {
  std::vector<std::ranges::range_value_t<List>> kept;
  std::ranges::copy_if(list, std::back_inserter(kept), keep);
  return kept;
}

// Returns the first item whose `member` equals the value, or null.
template <typename List, typename Value, typename Member>
auto* find_by(List& list, const Value& value, Member member) {
  const auto found = std::ranges::find(list, value, member);
  return found == std::ranges::end(list) ? nullptr : &*found;
}

template <typename List>
Strings names_of(const List& list) {
  return transformed(list, [](const auto& item) { return std::string(item.name); });
}

template <typename Item>
void append(std::vector<Item>& list, const std::vector<Item>& more) {
  list.insert(list.end(), more.begin(), more.end());
}

} // namespace flagcost
