#include "measure/verify/expected_output.hpp"

namespace flagcost::verify {
namespace {

// Returns words such as "'41' instead of '42'".
std::string describe_difference(const run::Output& found, const run::Output& expected) {
  constexpr std::size_t shown = 60;
  const Strings ours = lines(found.excerpt);
  const Strings theirs = lines(expected.excerpt);
  const auto [our_line, their_line] = std::ranges::mismatch(ours, theirs);
  if (our_line == ours.end() && their_line == theirs.end()) {
    return fmt::format("SHA-256 {:.12} instead of {:.12}", found.sha256, expected.sha256);
  }
  const std::string a = our_line == ours.end() ? "" : *our_line;
  const std::string b = their_line == theirs.end() ? "" : *their_line;
  const auto differs_at = static_cast<std::size_t>(std::ranges::mismatch(a, b).in1 - a.begin());
  const std::size_t start = differs_at < shown - 10 ? 0 : differs_at - shown / 2;
  return fmt::format("'{}' instead of '{}'", a.substr(start, shown), b.substr(start, shown));
}

} // namespace

std::optional<Failure> compare_output(const Variant& variant, const run::Output& output,
                                      const run::Output& expected) {
  if (output.sha256 == expected.sha256) {
    return std::nullopt;
  }
  const std::string difference = describe_difference(output, expected);
  return Failure{
      Status::wrong_output,
      variant.is_baseline()
          ? fmt::format("the output varies between runs of the baseline itself ({}), so no variant "
                        "can be checked; make it repeatable, narrow the check with --check "
                        "PATTERN or the recipe's 'check', or pass --no-check",
                        difference)
          : fmt::format("the output differs from that of {}: {}", variant.baseline, difference)};
}

} // namespace flagcost::verify
