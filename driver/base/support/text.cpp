#include "base/support/text.hpp"

#include <boost/algorithm/string.hpp>
#include <fmt/ranges.h>

#include <charconv>
#include <cmath>

namespace flagcost {
namespace {

// The number of edits that turn one word into the other. Swapping two neighbours counts as one
// edit.
std::size_t edit_distance(std::string_view a, std::string_view b) {
  std::vector cost(a.size() + 1, std::vector<std::size_t>(b.size() + 1));
  for (std::size_t i = 0; i <= a.size(); ++i) {
    for (std::size_t j = 0; j <= b.size(); ++j) {
      if (i == 0 || j == 0) {
        cost[i][j] = i + j;
        continue;
      }
      const std::size_t replacing = cost[i - 1][j - 1] + (a[i - 1] == b[j - 1] ? 0 : 1);
      cost[i][j] = std::min({cost[i - 1][j] + 1, cost[i][j - 1] + 1, replacing});
      if (i > 1 && j > 1 && a[i - 1] == b[j - 2] && a[i - 2] == b[j - 1]) {
        cost[i][j] = std::min(cost[i][j], cost[i - 2][j - 2] + 1);
      }
    }
  }
  return cost[a.size()][b.size()];
}

} // namespace

bool contains(std::string_view text, std::string_view part) {
  return text.find(part) != std::string_view::npos;
}

bool contains(const Strings& list, std::string_view item) {
  return std::ranges::find(list, item) != list.end();
}

void append_new(Strings& list, const Strings& more) {
  for (const auto& item : more) {
    if (!contains(list, item)) {
      list.push_back(item);
    }
  }
}

Strings distinct(const Strings& list) {
  Strings result;
  append_new(result, list);
  return without(result, {""});
}

Strings without(Strings list, const Strings& unwanted) {
  std::erase_if(list, [&](const std::string& item) { return contains(unwanted, item); });
  return list;
}

std::string_view trim(std::string_view text) {
  constexpr std::string_view blank = " \t\r\n";
  const auto first = text.find_first_not_of(blank);
  if (first == std::string_view::npos) {
    return {};
  }
  return text.substr(first, text.find_last_not_of(blank) - first + 1);
}

Strings split(std::string_view text, char separator) {
  Strings parts;
  boost::split(parts, text, [separator](char c) { return c == separator; });
  return parts;
}

std::string_view take_line(std::string_view& text) {
  const std::string_view line(
      text.begin(), std::ranges::find_if(text, [](char c) { return c == '\r' || c == '\n'; }));
  text.remove_prefix(line.size());
  text.remove_prefix(std::min<std::size_t>(text.starts_with("\r\n") ? 2 : 1, text.size()));
  return line;
}

Strings lines(std::string_view text) {
  Strings result;
  while (!text.empty()) {
    result.emplace_back(take_line(text));
  }
  return result;
}

std::string join(const Strings& parts, std::string_view separator) {
  return fmt::format("{}", fmt::join(parts, separator));
}

std::string replace_all(std::string_view text, std::string_view from, std::string_view to) {
  return boost::replace_all_copy(std::string(text), from, to);
}

std::string lower_case(std::string_view text) {
  return boost::to_lower_copy(std::string(text), std::locale::classic());
}

std::string counted(std::size_t count, std::string_view noun) {
  return fmt::format("{} {}{}", count, noun, count == 1 ? "" : "s");
}

std::optional<double> parse_number(std::string_view text) {
  if (text.starts_with('+') && !text.starts_with("+-")) {
    text.remove_prefix(1);
  }
  double value = 0;
  const auto [end, error] = std::from_chars(text.begin(), text.end(), value);
  if (error != std::errc() || end != text.end() || !std::isfinite(value)) {
    return std::nullopt;
  }
  return value;
}

double last_digit_step(std::string_view number) {
  const auto exponent_at = std::min(number.find_first_of("eE"), number.size());
  const auto point = number.find('.');
  const double decimals = point < exponent_at ? static_cast<double>(exponent_at - point - 1) : 0;
  const double exponent =
      exponent_at < number.size() ? parse_number(number.substr(exponent_at + 1)).value_or(0) : 0;
  return std::pow(10.0, exponent - decimals);
}

std::optional<std::string> nearest(std::string_view word, const Strings& candidates) {
  constexpr std::size_t longest_word = 200;
  std::optional<std::string> best;
  std::size_t best_distance = std::string::npos;
  for (const auto& candidate : candidates) {
    const std::size_t distance =
        edit_distance(lower_case(word.substr(0, longest_word)), lower_case(candidate));
    const bool close = distance <= std::max<std::size_t>(1, (word.size() + 1) / 3) ||
                       (word.size() >= 3 && candidate.starts_with(word));
    if (close && distance < best_distance) {
      best = candidate;
      best_distance = distance;
    }
  }
  return best;
}

} // namespace flagcost
