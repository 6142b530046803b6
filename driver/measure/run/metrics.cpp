#include "base/support/quantity.hpp"
#include "measure/run/colours.hpp"
#include "measure/run/output.hpp"
#include "measure/run/units.hpp"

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
bool is_cut(std::string_view line, std::string_view number) {
  const auto start = static_cast<std::size_t>(number.data() - line.data());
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
         sign + number_length(line.substr(start + sign)) > number.size();
}

// Whether the pattern itself treats the commas among these digits as separators: it matches all the
// digits, and takes another number once the commas are replaced.
bool spells_out(const Pattern& pattern, std::string_view line, std::string_view digits) {
  digits.remove_suffix(digits.ends_with(',') ? 1 : 0);
  const auto match = pattern.find(line, 0); // one that spells out colours finds nothing here
  std::string changed(line);
  changed.replace(static_cast<std::size_t>(digits.begin() - line.begin()), digits.size(),
                  replace_all(digits, ",", ";"));
  return match && match->begin() <= digits.begin() && match->end() >= digits.end() &&
         pattern.find(changed, 1) != pattern.find(line, 1);
}

// Returns the part of the line in which the number has to be whole. That is its field if the commas
// around it separate fields, and the line if they could be part of one number, as in 1,234 or 1,5.
std::string_view field_of(std::string_view line, std::string_view number, const Pattern& pattern) {
  static const Pattern one_number(
      R"(^\.*(\d{1,3}(,\d{2,3})+(\.\d+)?|(\d{1,3}(\.\d{3})+|\d+),\d+)\.*,?$)");
  constexpr std::string_view numeric = "0123456789.,";
  const auto around = [&](const auto& find_start, const auto& find_end) {
    const std::string_view before(line.begin(), number.begin());
    const std::string_view after(number.end(), line.end());
    return std::string_view(before.begin() + (find_start(before) + 1),
                            after.begin() + std::min(find_end(after), after.size()));
  };
  const std::string_view digits =
      around([&](std::string_view text) { return text.find_last_not_of(numeric); },
             [&](std::string_view text) { return text.find_first_not_of(numeric); });
  if (one_number.find(digits, 0) && !spells_out(pattern, line, digits)) {
    return line;
  }
  return around([](std::string_view text) { return text.rfind(','); },
                [](std::string_view text) { return text.find(','); });
}

// Whether a number is only one part of a duration such as 1:02.5 or 1m2.5s.
bool is_part_of_duration(std::string_view before, std::string_view after) {
  static const Pattern larger_part(R"([1-9]\d*(:|s ?| ?(m|min|h) ?)$)");
  static const Pattern smaller_part(R"(^((:| ?(m|min|h) ?)\d|s ?\d+ ?ms))");
  return larger_part.find(before, 0) || smaller_part.find(after, 0);
}

// Whether a number is one group of digits in a longer number, such as 2'100. A space separates
// groups too, as in 2 100, unless the pattern accounts for the other group.
bool has_groups(std::string_view before, std::string_view number, std::string_view after,
                bool match_starts_here, bool match_ends_here) {
  static const Pattern group_before("\\d('|_|\u00A0|\u202F|\u2019)$");
  static const Pattern group_after("^('|_|\u00A0|\u202F|\u2019)\\d{3}");
  static const Pattern spaced_group(R"(^ \d{3}(\D|$))");
  static const Pattern spaced_lead(R"((^|\s)[1-9]\d{0,2} $)");
  static const Pattern last_group(R"(^\d{3}(\.|$))");
  return (match_starts_here && spaced_lead.find(before, 0) && last_group.find(number, 0)) ||
         group_before.find(before, 0) || group_after.find(after, 0) ||
         (match_ends_here && number.size() <= 3 && !contains(number, ".") &&
          spaced_group.find(after, 0));
}

// Returns the line with the three before it and the three after it. They follow the last earlier
// line without a digit, which may be the heading of a table.
std::string lines_around(std::string_view output, std::string_view line) {
  auto start = static_cast<std::size_t>(line.data() - output.data());
  std::size_t end = start + line.size();
  for (int count = 0; count < 3; ++count) {
    start = start < 2 ? 0 : output.rfind('\n', start - 2) + 1;
    end = std::min(output.find('\n', end + 2), output.size());
  }
  constexpr std::size_t longest_table = 1 << 16;
  const std::size_t first = start - std::min(start, longest_table);
  std::string_view heading;
  for (std::string_view rest = output.substr(first, start - first); !rest.empty();) {
    const std::string_view earlier = take_line(rest);
    if (earlier.find_first_of("0123456789") == std::string_view::npos &&
        std::ranges::any_of(earlier, [](unsigned char letter) { return std::isalpha(letter); })) {
      heading = earlier;
    }
  }
  return fmt::format("{}\n{}", heading, output.substr(start, end - start));
}

} // namespace

double MetricReader::factor_for(std::string_view output, std::string_view line,
                                std::string_view number) const {
  const std::string_view after(number.end(), line.end());
  const std::string unit = unit_after(after, _metric.unit);
  const auto converted = unit.empty() ? std::nullopt : conversion(unit, _metric.unit);
  if (!converted && is_bare_prefix(unit.substr(0, unit.find('/'))) &&
      !_metric.unit.starts_with(unit.front())) {
    fail("'{}' is scaled by '{}' in the line '{}'; have the program print the plain number",
         _metric.name, unit, excerpt_of(line));
  }
  const auto keep_to = [&](const std::string& earlier, const std::string& now) {
    if (earlier != now) {
      fail("'{}' comes with '{}' in one run and with '{}' in another, and both cannot be turned "
           "into {}; have the program keep to one unit, or print it right after the number",
           _metric.name, earlier, now, _metric.unit);
    }
  };
  // What is not converted must stay the same, or a ratio would compare unlike things. That includes
  // units near the number, as in "time [ms]: 9", since any of them may be its own.
  const std::string resulting_unit(
      converted
          ? converted->unit
          : trim(unit + " " + units_near({line.begin(), number.begin()}, after, _metric.unit)));
  keep_to(_unit_so_far.value_or(resulting_unit), resulting_unit);
  _unit_so_far = resulting_unit;
  // A heading or a field of JSON may give the unit too. Such lines may also come and go.
  if (const std::string around =
          converted ? "" : loose_units_in(lines_around(output, line), _metric.unit);
      !around.empty()) {
    keep_to(_units_around.empty() ? around : _units_around, around);
    _units_around = around;
  }
  return converted ? converted->factor : 1;
}

// A pattern is meant for the line as a terminal shows it, unless it matches only with the colours.
std::optional<MetricReader::Match> MetricReader::match_in(std::string_view line) const {
  const std::string plain = without_colours(line);
  for (const std::string_view text : {std::string_view(plain), line}) {
    const auto number = text.empty() ? std::nullopt : _pattern.find(text, 1);
    if (number) {
      const auto plain_place = [&](const char* at) {
        return without_colours({text.begin(), at}).size();
      };
      const std::size_t start = plain_place(number->begin());
      const std::size_t end = plain_place(number->end());
      // What lies within a colour code is no number.
      if (end > start || number->empty()) {
        const std::string_view whole = *_pattern.find(text, 0);
        return Match{start, end - start, plain_place(whole.end()) == end,
                     plain_place(whole.begin()) + 1 >= start};
      }
    }
    if (plain == line) {
      break;
    }
  }
  return std::nullopt;
}

Sample MetricReader::read_number(std::string_view output, std::string_view line,
                                 const Match& match) const {
  const std::size_t start = match.start;
  const std::string_view number = line.substr(start, match.size);
  const std::string_view after = line.substr(start + number.size());
  const auto value = parse_number(number);
  if (!value || is_cut(field_of(line, number, _pattern), number) ||
      has_groups(line.substr(0, start), number, after, match.starts_with_number,
                 match.ends_with_number) ||
      (seconds_per(_metric.unit) && is_part_of_duration(line.substr(0, start), after))) {
    fail("the pattern of '{}' takes '{}' from the line '{}', which is not a complete number with a "
         "decimal point and no separators; fix the pattern",
         _metric.name, excerpt_of(number), excerpt_of(line));
  }
  if (*value <= 0) {
    fail("'{}' is {}, and a slowdown needs values above zero; give the run more work", _metric.name,
         number);
  }
  const double factor = factor_for(output, line, number);
  return {*value * factor, last_digit_step(number) * factor};
}

Sample MetricReader::read(std::string_view output) const {
  std::optional<Sample> sample;
  for (std::string_view rest = output; !rest.empty();) {
    const std::string_view line = take_line(rest);
    if (const auto match = match_in(line)) {
      const std::string plain = without_colours(line);
      if (sample) {
        fail("several lines match the pattern of '{}', such as '{}'; make it match only one",
             _metric.name, excerpt_of(plain));
      }
      const std::string before = without_colours({output.begin(), line.begin()});
      const std::string all = before + plain + without_colours({line.end(), output.end()});
      sample = read_number(all, std::string_view(all).substr(before.size(), plain.size()), *match);
    }
  }
  if (!sample) {
    fail("no line of the output matches '{}', the pattern of '{}'", _metric.pattern, _metric.name);
  }
  return *sample;
}

} // namespace flagcost::run
