#include "run/output.hpp"
#include "support/quantity.hpp"

#include <cctype>
#include <cmath>

namespace flagcost::run {
namespace {

// A line of output, cut to a length that fits in a message.
std::string excerpt_of(std::string_view line) {
  constexpr std::size_t longest = 2000;
  return fmt::format("{:.{}}", trim(line), longest);
}

// Returns the length of the number at the start of the text, digit groups and exponent included.
std::size_t number_length(std::string_view text) {
  static const Pattern number(R"(^\.?\d([.,]?\d)*([eE][+-]?\d+)?)");
  return number.find(text, 0).value_or("").size();
}

// Whether the number goes on outside the part of the line that the pattern took.
bool is_cut(std::string_view line, std::size_t start, std::size_t size) {
  const std::string_view before = line.substr(0, start);
  // Looking back a few characters is enough, since a longer number covers them too.
  constexpr std::size_t nearby = 8;
  for (std::size_t at = start - std::min(start, nearby); at < start; ++at) {
    const bool leader_dot = line[at] == '.' && at > 0 && line[at - 1] == '.';
    if (!leader_dot && at + number_length(line.substr(at)) > start) {
      return true;
    }
  }
  const std::size_t sign = line[start] == '+' ? 1 : 0;
  return before == "-" || before.ends_with(" -") || before.ends_with("=-") ||
         sign + number_length(line.substr(start + sign)) > size;
}

// A unit as a multiple of a base unit. Times have the base "time", and sizes have the base "B".
struct Scale {
  double size = 1;
  std::string base;
};

Scale scale_of_part(std::string_view unit) {
  if (const auto seconds = seconds_per(unit)) {
    return {*seconds, "time"};
  }
  constexpr std::string_view prefixes = "KMGT";
  if (unit.ends_with("bit")) {
    const Scale bytes = scale_of_part(std::string(unit.substr(0, unit.size() - 3)) + "B");
    return {bytes.size / 8, bytes.base};
  }
  if (unit.size() > 1 && unit.ends_with('B')) {
    const auto power = prefixes.find(unit[0] == 'k' ? 'K' : unit[0]);
    if (power != std::string_view::npos && (unit.size() == 2 || unit.substr(1) == "iB")) {
      return {std::pow(unit.size() == 2 ? 1000.0 : 1024.0, static_cast<double>(power + 1)), "B"};
    }
  }
  return {1, std::string(unit)};
}

// Returns the factor from one unit to another, if there is one. It is needed because programs
// switch units as values grow: "944 us" in one build is "1.09 ms" in the next.
std::optional<double> conversion(std::string_view printed, std::string_view wanted) {
  const Strings from = split(printed, '/');
  const Strings to = split(wanted, '/');
  double factor = 1;
  for (std::size_t part = 0; part < std::min({from.size(), to.size(), std::size_t{2}}); ++part) {
    const Scale is = scale_of_part(from[part]);
    const Scale should = scale_of_part(to[part]);
    if (is.base == should.base) {
      factor *= part == 0 ? is.size / should.size : should.size / is.size;
    } else if (part == 0) {
      return std::nullopt;
    }
  }
  return factor;
}

// Returns the word that follows a number, or nothing if what follows starts with no letter.
std::string_view unit_in(std::string_view after_number) {
  std::string_view rest = trim(after_number);
  rest.remove_prefix(rest.starts_with('(') || rest.starts_with('[') ? 1 : 0);
  const std::string_view word = rest.substr(0, rest.find_first_of(" \t,;:.)]\"|"));
  const auto first = static_cast<unsigned char>(word.empty() ? ' ' : word.front());
  return std::isalpha(first) != 0 || first > 0x7f ? word : "";
}

// Whether a number is only one part of a duration such as 1:02.5 or 1m2.5s.
bool is_part_of_duration(std::string_view before, std::string_view after) {
  static const Pattern larger_part(R"([1-9]\d*(:|s ?| ?(m|min|h) ?)$)");
  static const Pattern smaller_part(R"(^((:| ?(m|min|h) ?)\d|s ?\d+ ?ms))");
  return larger_part.find(before, 0) || smaller_part.find(after, 0);
}

// Whether a number is one group of digits in a longer number, such as 2'100. A space separates
// groups too, as in 2 100, unless the pattern goes on after the 2 and so accounts for the 100.
bool has_groups(std::string_view before, std::string_view number, std::string_view after,
                bool match_ends_here) {
  static const Pattern group_before("\\d('|_|\u00A0|\u202F|\u2019)$");
  static const Pattern group_after("^('|_|\u00A0|\u202F|\u2019)\\d{3}");
  static const Pattern spaced_group(R"(^ \d{3}(\D|$))");
  return group_before.find(before, 0) || group_after.find(after, 0) ||
         (match_ends_here && number.size() <= 3 && !contains(number, ".") &&
          spaced_group.find(after, 0));
}

} // namespace

double MetricReader::factor_for(std::string_view unit, std::string_view line) const {
  const auto factor = conversion(unit, _metric.unit);
  if (!factor && contains(Strings{"k", "K", "M", "G"}, unit.substr(0, unit.find('/'))) &&
      !_metric.unit.starts_with(unit.front())) {
    fail("'{}' is scaled by '{}' in the line '{}'; have the program print the plain number",
         _metric.name, unit, excerpt_of(line));
  }
  // A unit that cannot be converted must stay the same, or a ratio would compare unlike things.
  const std::string per =
      scale_of_part(contains(unit, "/") ? unit.substr(unit.find('/') + 1) : "").base;
  const std::string converted = per.empty() || per == "time" || per == "B"
                                    ? _metric.unit
                                    : split(_metric.unit, '/').front() + "/" + per;
  const std::string resulting_unit = factor ? converted : std::string(unit);
  if (_unit_so_far && *_unit_so_far != resulting_unit) {
    fail("'{}' is followed by '{}' in one run and by '{}' in another, and both cannot be turned "
         "into {}; have the program keep to one unit",
         _metric.name, *_unit_so_far, unit, _metric.unit);
  }
  _unit_so_far = resulting_unit;
  return factor.value_or(1);
}

Sample MetricReader::read_number(std::string_view line, std::string_view number) const {
  const auto start = static_cast<std::size_t>(number.data() - line.data());
  const std::string_view after = line.substr(start + number.size());
  const auto value = parse_number(number);
  const std::string_view match = *_pattern.find(line, 0);
  if (!value || is_cut(line, start, number.size()) ||
      has_groups(line.substr(0, start), number, after, match.end() == number.end()) ||
      (seconds_per(_metric.unit) && is_part_of_duration(line.substr(0, start), after))) {
    fail("the pattern of '{}' takes '{}' from the line '{}', which is not a complete number with a "
         "decimal point and no separators; fix the pattern",
         _metric.name, excerpt_of(number), excerpt_of(line));
  }
  if (*value <= 0) {
    fail("'{}' is {}, and a slowdown needs values above zero; give the run more work", _metric.name,
         number);
  }
  const double factor = factor_for(unit_in(after), line);
  return {*value * factor, last_digit_step(number) * factor};
}

Sample MetricReader::read(const Strings& output) const {
  std::optional<Sample> sample;
  for (const auto& line : output) {
    if (const auto number = _pattern.find(line, 1)) {
      if (sample) {
        fail("several lines match the pattern of '{}', such as '{}'; make it match only one",
             _metric.name, excerpt_of(line));
      }
      sample = read_number(line, *number);
    }
  }
  if (!sample) {
    fail("no line of the output matches '{}', the pattern of '{}'", _metric.pattern, _metric.name);
  }
  return *sample;
}

} // namespace flagcost::run
