#include "measure/run/units.hpp"

#include "base/support/pattern.hpp"
#include "base/support/quantity.hpp"
#include "base/support/text.hpp"

#include <cmath>

namespace flagcost::run {
namespace {

constexpr std::size_t longest_unit = 64;

// A unit as a multiple of a base unit. Times have the base "time", and sizes have the base "B".
struct Scale {
  double size = 1;
  std::string base;
};

Scale scale_without_prefix(std::string_view unit) {
  if (const auto seconds = seconds_per(unit)) {
    return {*seconds, "time"};
  }
  unit.remove_suffix(unit.size() > 2 && unit.ends_with('s') ? 1 : 0); // a plural
  if (unit == "bit" || unit == "byte" || unit == "Byte") {
    return {unit == "bit" ? 1.0 / 8 : 1, "B"};
  }
  return {1, std::string(unit)};
}

std::optional<Scale> scale_with_prefix(std::string_view unit) {
  // "Mi" is a prefix by itself, as in Mi/s, and before bytes, bits and capitals. In "Mitems" it is
  // not.
  static const Pattern binary("^[kKMGTP]i(?:$|[A-Z]|b$|bits?$|bytes?$|bps$)");
  // Only before a physical unit does m surely mean a thousandth: some programs write "mb" for "MB".
  static const Pattern fraction("^(m|u|µ|μ|n|p)[sJW]$");
  const auto scaled = [&](std::size_t prefix_length, double size) {
    const Scale rest = scale_without_prefix(unit.substr(prefix_length));
    return Scale{size * rest.size, rest.base};
  };
  const auto power_in = [&](std::string_view prefixes, char otherwise) {
    const char first = contains(prefixes, unit.substr(0, 1)) ? unit.front() : otherwise;
    return static_cast<double>(prefixes.find(first) + 1);
  };
  if (const auto prefix = fraction.find(unit, 1)) {
    return scaled(prefix->size(), std::pow(1000.0, -power_in("munp", 'u')));
  }
  if (binary.find(unit, 0)) {
    return scaled(2, std::pow(1024.0, power_in("kMGTP", 'k')));
  }
  if (unit.size() > 1 && is_bare_prefix(unit.substr(0, 1))) {
    return scaled(1, std::pow(1000.0, power_in("kMGT", 'k')));
  }
  return std::nullopt;
}

// A first letter may be a prefix, as in "kops", or not, as in "keys". The reading that fits the
// other unit decides.
std::optional<double> factor_between(std::string_view from, std::string_view to) {
  // Google Benchmark leaves the bytes out, as in Mi/s.
  if (from.size() == 2 && is_bare_prefix(from) && (to.size() != 2 || !is_bare_prefix(to))) {
    return factor_between(fmt::format("{}B", from),
                          fmt::format("{}{}", to, is_bare_prefix(to) ? "B" : ""));
  }
  for (const auto& is : {std::optional(scale_without_prefix(from)), scale_with_prefix(from)}) {
    for (const auto& should : {std::optional(scale_without_prefix(to)), scale_with_prefix(to)}) {
      if (is && should && is->base == should->base) {
        return is->size / should->size;
      }
    }
  }
  return std::nullopt;
}

// Removes the word at the start of the text, after spaces and an opening bracket, and returns it.
std::string take_unit(std::string_view& text) {
  static const Pattern word(R"(^\s*[(\[]?([a-zA-Z\x80-\xff][^\s,;:.)\]"|]*))");
  const auto found = word.find(text, 1);
  text = found ? std::string_view(found->end(), text.end()) : "";
  return std::string(found.value_or("").substr(0, longest_unit));
}

} // namespace

bool is_bare_prefix(std::string_view word) {
  word.remove_suffix(word.size() == 2 && word.ends_with('i') ? 1 : 0);
  return word.size() == 1 && contains("kKMGT", word);
}

std::optional<Conversion> conversion(std::string_view printed, std::string_view wanted) {
  const Strings from = split(printed, '/');
  const Strings to = split(wanted, '/');
  const auto factor = factor_between(from[0], to[0]);
  if (!factor) {
    return std::nullopt;
  }
  if (from.size() == 1) {
    return Conversion{*factor, std::string(wanted)};
  }
  if (const auto per = to.size() > 1 ? factor_between(from[1], to[1]) : std::nullopt) {
    return Conversion{*factor / *per, std::string(wanted)};
  }
  return Conversion{*factor, to[0] + "/" + from[1]};
}

std::string unit_after(std::string_view text, std::string_view wanted) {
  static const Pattern error_bar(
      R"(^\s*[(\[]?\s*(?:±|\+/?-)\s*[\d.,]+(?:[eE][+-]?\d+)?\s*%?\s*[)\]]?)");
  text.remove_prefix(error_bar.find(text, 0).value_or("").size());
  const std::string unit = take_unit(text);
  const std::string joined = unit + take_unit(text); // as in "1.2k ops/s"
  return is_bare_prefix(unit) && conversion(joined, wanted) ? joined : unit;
}

std::string loose_units_in(std::string_view text, std::string_view wanted) {
  // A word, with the number before it if only spaces or a bracket lie between them.
  static const Pattern word(R"((?:\d[ \t]*[(\[]?)?[a-zA-Z\x80-\xff][a-zA-Z\x80-\xff/]*)");
  static const Pattern named_unit(R"(\b[Uu]nits?\W{1,5}([^\s",;]+))");
  Strings units;
  if (const auto named = named_unit.find(text, 1)) {
    units.emplace_back(named->substr(0, longest_unit));
  }
  while (const auto found = word.find(text, 0)) {
    if (found->size() <= longest_unit && !contains("0123456789", found->substr(0, 1)) &&
        (conversion(*found, wanted) || conversion(*found, "s") || conversion(*found, "B"))) {
      append_new(units, {std::string(*found)});
    }
    text = {found->end(), text.end()};
  }
  return join(units, " ");
}

std::string units_near(std::string_view before, std::string_view after, std::string_view wanted) {
  static const Pattern word(R"([a-zA-Z\x80-\xff][a-zA-Z\x80-\xff/]*)");
  static const Pattern last_word(R"(([a-zA-Z\x80-\xff][a-zA-Z\x80-\xff/]*)\W*$)");
  // The words next to the number may be its unit, even if they follow another number.
  return loose_units_in(fmt::format("{}, {}, {}, {}", word.find(after, 0).value_or(""),
                                    last_word.find(before, 1).value_or(""), before, after),
                        wanted);
}

} // namespace flagcost::run
