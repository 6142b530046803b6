#include "audit/command.hpp"

#include <unistd.h>

#include <set>

namespace flagcost::audit {
namespace {

// The table lists this many sites for each mitigation, unless all are asked for.
constexpr std::size_t sites_in_table = 10;

// A link counts only if it leads to a file that is not listed yet.
std::vector<fs::path> files_and_links_below(const fs::path& folder) {
  std::vector<fs::path> files = files_below(folder);
  std::set<fs::path> links;
  for (const auto& entry : fs::recursive_directory_iterator(folder)) {
    if (std::error_code ignored; entry.is_symlink() && entry.is_regular_file(ignored)) {
      links.insert(entry.path());
    }
  }
  const fs::path root = fs::canonical(folder);
  std::set<fs::path> seen;
  for (const fs::path& file : files) {
    seen.insert((root / file.lexically_relative(folder)).lexically_normal());
  }
  for (const fs::path& link : links) {
    if (seen.insert(fs::canonical(link)).second) {
      files.push_back(link);
    }
  }
  std::ranges::sort(files);
  return files;
}

} // namespace

std::vector<fs::path> expand_paths(const std::vector<fs::path>& paths) {
  std::vector<fs::path> files;
  for (const fs::path& path : paths) {
    if (std::error_code ignored; !fs::is_directory(path, ignored)) {
      files.push_back(path);
      continue;
    }
    const std::size_t before = files.size();
    for (const fs::path& file : files_and_links_below(path)) {
      // A file that cannot be read may be a binary, so it stays and is reported.
      const auto start = try_read_file(file, 8);
      if (!start || binary::has_binary_magic(*start)) {
        files.push_back(file);
      }
    }
    if (files.size() == before) {
      fail("{} holds no ELF file or archive", printable(path.string()));
    }
  }
  return files;
}

int run_command(const Request& request) {
  Report report{.scope = request.scope,
                .requirements = transformed(request.requirements, parse_requirement)};
  Options options{.scope = request.scope};
  if (request.all_sites) {
    options.max_sites = SIZE_MAX;
  } else if (request.format == Format::table) {
    options.max_sites = sites_in_table;
  }
  for (const fs::path& path : expand_paths({request.paths.begin(), request.paths.end()})) {
    try {
      report.files.push_back(audit_file(path, options));
    } catch (const Error& error) {
      report.errors.emplace_back(error.what());
    }
  }
  // One bad file in a folder does not hide the others, but it does keep a gate from passing.
  const bool nothing_audited = report.files.empty();
  for (std::size_t i = 0; i + (nothing_audited ? 1 : 0) < report.errors.size(); ++i) {
    fmt::print(stderr, "flagcost: {}\n", report.errors[i]);
  }
  if (nothing_audited) {
    throw Error(report.errors.back());
  }
  print(request.format == Format::json
            ? to_json(report)
            : to_table(report, style_for(STDOUT_FILENO), request.all_sites));
  if (!report.errors.empty()) {
    return 2;
  }
  const auto results = apply_gate(report.requirements, report.files);
  return std::ranges::all_of(results, &GateResult::passed) ? 0 : 1;
}

} // namespace flagcost::audit
