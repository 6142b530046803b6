#include "run/output.hpp"

#include "support/hash.hpp"

#include <fnmatch.h>

namespace flagcost::run {
namespace {

constexpr std::size_t longest_searched_output = std::size_t{64} << 20U;

Strings lines_of_file(const fs::path& file) {
  if (fs::file_size(file) > longest_searched_output) {
    fail("the output is too long to search (over 64 MiB); send the data to a file");
  }
  return lines(read_file(file));
}

// Removes each word that has a digit, and the word after it, which may be its unit.
std::string without_numbers(const std::string& line) {
  Strings kept;
  bool after_number = false;
  for (const auto& word : without(split(replace_all(line, "\t", " "), ' '), {""})) {
    const bool is_number = word.find_first_of("0123456789") != std::string::npos;
    if (!std::exchange(after_number, is_number) && !is_number) {
      kept.push_back(word);
    }
  }
  return join(kept, " ");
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
  for (const auto& metric : workload.metrics) {
    _metrics.push_back(metric.pattern.empty() ? std::nullopt : std::optional(MetricReader(metric)));
    _has_patterns = _has_patterns || !metric.pattern.empty();
  }
}

std::string OutputReader::checked_text(const Strings& out, const Strings& all) const {
  std::string text;
  if (!_check.pattern.empty()) {
    for (const auto& line : all) {
      if (const auto match = _check_pattern.find(line, 0)) {
        text.append(*match) += '\n';
      }
    }
    if (text.empty()) {
      fail("no line of the output matches '{}', the pattern to check", _check.pattern);
    }
  }
  for (const auto& line : out) {
    const auto gives_metric = [&](const auto& metric) { return metric && metric->matches(line); };
    if (_check.whole_stdout && _has_patterns) {
      text += (std::ranges::any_of(_metrics, gives_metric) ? without_numbers(line) : line) + '\n';
    }
  }
  return text;
}

Reading OutputReader::read(const fs::path& stdout_file, const fs::path& stderr_file,
                           const fs::path& folder, double seconds) const {
  Strings out;
  Strings all;
  if (_has_patterns || !_check.pattern.empty()) {
    all = out = lines_of_file(stdout_file);
    append(all, lines_of_file(stderr_file));
  }
  Reading reading;
  for (const auto& metric : _metrics) {
    reading.samples.push_back(metric ? metric->read(all) : Sample{.value = seconds});
  }

  std::string text = checked_text(out, all);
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
