#include "measure/run/output.hpp"

#include "base/support/hash.hpp"
#include "measure/run/colours.hpp"
#include "measure/run/units.hpp"

#include <fnmatch.h>

namespace flagcost::run {
namespace {

constexpr std::size_t longest_searched_output = std::size_t{64} << 20U;

std::string read_searched(const fs::path& file) {
  if (fs::file_size(file) > longest_searched_output) {
    fail("the output is too long to search (over 64 MiB); send the data to a file");
  }
  return read_file(file);
}

// Removes each word that has a digit, and the word after it, which may be its unit. A prefix that
// stands apart, as in "1.2 k ops", counts with the number.
std::string without_numbers(std::string_view line) {
  std::string kept;
  bool after_number = false;
  while (!(line = trim(line)).empty()) {
    const std::string_view word = line.substr(0, line.find_first_of(" \t"));
    line.remove_prefix(word.size());
    const bool is_number = word.find_first_of("0123456789") != std::string::npos ||
                           (after_number && is_bare_prefix(word));
    if (!std::exchange(after_number, is_number) && !is_number) {
      kept.append(kept.empty() ? "" : " ").append(word);
    }
  }
  return kept;
}

std::vector<fs::path> files_matching(const fs::path& folder, const std::string& glob) {
  const fs::path wanted = fs::path(glob).lexically_normal();
  return filtered(files_below(folder), [&](const fs::path& file) {
    return fnmatch(wanted.c_str(), file.lexically_relative(folder).c_str(), FNM_PATHNAME) == 0;
  });
}

} // namespace

OutputReader::OutputReader(const Workload& workload)
    : _check(workload.check), _check_pattern(workload.check.pattern) {
  for (const auto& metric : workload.is_suite() ? std::vector<Metric>() : workload.metrics) {
    _metrics.push_back(metric.pattern.empty() ? std::nullopt : std::optional(MetricReader(metric)));
    _has_patterns = _has_patterns || !metric.pattern.empty();
  }
}

bool OutputReader::gives_metric(std::string_view line) const {
  return std::ranges::any_of(_metrics,
                             [&](auto& metric) { return metric && metric->matches(line); });
}

void OutputReader::require_result(const fs::path& stdout_file) const {
  if (_check.pattern.empty() && _check.files.empty() && _check.script.empty() &&
      std::ranges::all_of(lines(read_file(stdout_file, Output::excerpt_size)),
                          [&](auto& line) { return trim(line).empty() || gives_metric(line); })) {
    fail("the run prints no result that could be compared, so a broken build would go unnoticed; "
         "make it print one, as in `./app input output && cksum output`");
  }
}

std::string OutputReader::checked_text(std::string_view out, std::string_view all) const {
  std::string text;
  if (!_check.pattern.empty()) {
    while (!all.empty()) {
      if (const auto match = _check_pattern.find(take_line(all), 0); match && !match->empty()) {
        text.append(*match) += '\n';
      }
    }
    if (text.empty()) {
      fail("no line of the output matches '{}', the pattern to check", _check.pattern);
    }
  }
  while (_check.whole_stdout && _has_patterns && !out.empty()) {
    const std::string_view line = take_line(out);
    text.append(gives_metric(line) ? without_numbers(without_colours(line)) : line) += '\n';
  }
  return text;
}

Reading OutputReader::read(const fs::path& stdout_file, const fs::path& stderr_file,
                           const fs::path& folder, double seconds) const {
  std::string all; // the standard output, and then the standard error
  std::size_t out_size = 0;
  if (_has_patterns || !_check.pattern.empty()) {
    all = read_searched(stdout_file);
    out_size = all.size();
    all.append(all.empty() || all.ends_with('\n') ? "" : "\n") += read_searched(stderr_file);
  }
  Reading reading;
  for (const auto& metric : _metrics) {
    reading.samples.push_back(metric ? metric->read(all) : Sample{.value = seconds});
  }

  if (_check.needs_result && _check.whole_stdout) {
    require_result(stdout_file);
  }
  std::string text = checked_text(std::string_view(all).substr(0, out_size), all);
  for (const auto& glob : _check.files) {
    const auto files = files_matching(folder, glob);
    if (files.empty()) {
      fail("the run wrote no file '{}' to check", glob);
    }
    for (const auto& file : files) {
      text += fmt::format("{}: SHA-256 {}\n", glob, sha256_of_file(file));
    }
  }
  const bool raw = _check.whole_stdout && !_has_patterns;
  reading.output = {.sha256 = sha256_of_fields({text, raw ? sha256_of_file(stdout_file) : ""}),
                    .excerpt = text.substr(0, Output::excerpt_size) +
                               (raw ? read_file(stdout_file, Output::excerpt_size) : "")};
  return reading;
}

void OutputReader::remove_checked_files(const fs::path& folder) const {
  for (const auto& glob : _check.files) {
    for (const auto& file : files_matching(folder, glob)) {
      fs::remove(file);
    }
  }
}

} // namespace flagcost::run
