#include "audit/policy/baseline.hpp"
#include "base/recipe/toml_table.hpp"
#include "base/support/pattern.hpp"
#include "base/support/terminal.hpp"

// A baseline is TOML with one line for each fact, so that a change of it is easy to review.
namespace flagcost::policy {
namespace {

constexpr unsigned baseline_format = 1;
constexpr std::size_t largest_baseline_mib = 64;
constexpr std::string_view format_key = "flagcost_baseline";

std::string in_quotes(std::string_view text) {
  return recipe::toml_string(printable(text));
}

std::string lines_for(const std::string& name, const AcceptedFinding& finding) {
  const std::string key = contains(name, " ") ? in_quotes(name) : name;
  const Coverage& coverage = finding.coverage;
  std::string details;
  if (finding.proofs != coverage.protected_sites) {
    details += fmt::format("{}.proofs = {}\n", key, finding.proofs);
  }
  if (coverage.undecided_sites > 0) {
    details += fmt::format("{}.undecided = {}\n", key, coverage.undecided_sites);
  }
  for (const auto& [list, functions] :
       {std::pair("unprotected", &finding.unprotected), {"protected", &finding.guarded}}) {
    for (const auto& [function, sites] : *functions) {
      details += fmt::format("{}.{}.{} = {}\n", key, list, in_quotes(function), sites);
    }
  }
  return fmt::format("{}{} = {}\n{}", key, details.empty() ? "" : ".found",
                     in_quotes(coverage.summary()), details);
}

Coverage parse_coverage(const std::string& text) {
  static const Pattern form(R"(^[a-z-]+( \d{1,15}/\d{1,15})?$)");
  if (!form.find(text, 0)) {
    fail(R"(expected a verdict like "absent" or "partial 7/9"; write the baseline again)");
  }
  const Strings words = split(replace_all(text, "/", " "), ' ');
  const auto number = [&](std::size_t index) {
    return index < words.size() ? std::stoull(words[index]) : 0;
  };
  return {from_name<AuditVerdict>(words[0]), number(1), number(2)};
}

std::map<std::string, std::uint32_t> read_functions(const recipe::TomlTable& table) {
  std::map<std::string, std::uint32_t> functions;
  for (const std::string& name : table.keys()) {
    functions[name] = table.count(name, 0);
  }
  return functions;
}

AcceptedFinding read_finding(const recipe::TomlTable& file, const std::string& key) {
  file.located(key, [&] { return audit::mitigation_named(split(key, ' ').front()); });
  const bool has_details = file.has_table(key);
  const std::string found = has_details ? file.table(key).text("found") : file.text(key);
  AcceptedFinding finding{file.located(key, [&] { return parse_coverage(found); })};
  finding.proofs = finding.coverage.protected_sites;
  if (has_details) {
    const recipe::TomlTable details = file.table(key);
    details.allow_only({"found", "proofs", "undecided", "unprotected", "protected"});
    finding.proofs = details.has("proofs") ? details.count("proofs", 0) : finding.proofs;
    finding.coverage.undecided_sites = details.count("undecided", 0);
    finding.unprotected = read_functions(details.table("unprotected"));
    finding.guarded = read_functions(details.table("protected"));
  }
  return finding;
}

} // namespace

Baseline read_baseline(const std::string& path) {
  if (std::error_code absent; !fs::exists(path, absent)) {
    fail("--baseline {}: there is no such file; make it with --write-baseline", printable(path));
  }
  const toml::table document = recipe::parse_toml_file(path, largest_baseline_mib);
  const recipe::TomlTable root(document);
  if (!root.has(format_key)) {
    fail("{} is no baseline; make one with --write-baseline", printable(path));
  }
  if (root.count(format_key, 0) != baseline_format) {
    root.refuse(format_key,
                "a later flagcost has written this baseline; use that, or write it again");
  }
  root.allow_only({std::string(format_key), "scope", "required", "file"});
  Baseline baseline{from_name<audit::Scope>(root.choice("scope", all_names<audit::Scope>())),
                    root.texts("required")};
  for (const recipe::Reference& name : root.references("required")) {
    with_place(name.place, [&] { return audit::mitigation_named(name.name); });
  }
  for (const recipe::TomlTable& table : root.tables("file")) {
    table.require("path", R"("usr/bin/app")");
    baseline.files.push_back({table.text("path"), {}, table.text("not-audited")});
    for (const std::string& key : without(table.keys(), {"path", "not-audited"})) {
      baseline.files.back().findings[key] = read_finding(table, key);
    }
  }
  return baseline;
}

void require_room_for_baseline(const std::string& path) {
  constexpr std::size_t head_size = 4096;
  std::error_code absent;
  if (fs::exists(path, absent) &&
      (!fs::is_regular_file(path) ||
       (fs::file_size(path) > 0 && !contains(read_file(path, head_size), format_key)))) {
    fail("--write-baseline {}: that exists and is no baseline; choose another name",
         printable(path));
  }
}

void write_baseline(const std::string& path, Baseline baseline) {
  std::string text = fmt::format(
      "# The findings that `flagcost audit --baseline` accepts, as long as they get no worse.\n"
      "# A function without a name is given by a hash of what it uses. A file without findings is\n"
      "# listed so that it is not taken for a namesake.\n{} = {}\nscope = {}\n",
      format_key, baseline_format, in_quotes(name_of(baseline.scope)));
  if (!baseline.required.empty()) {
    text += fmt::format("required = [{}]\n", join(transformed(baseline.required, in_quotes), ", "));
  }
  std::ranges::stable_sort(baseline.files, {}, &AcceptedFile::path);
  for (const AcceptedFile& file : baseline.files) {
    text += fmt::format("\n[[file]]\npath = {}\n", in_quotes(file.path));
    text += file.not_audited.empty()
                ? ""
                : fmt::format("not-audited = {}\n", in_quotes(file.not_audited));
    for (const auto& [name, finding] : file.findings) {
      text += lines_for(name, finding);
    }
  }
  if (text.size() > largest_baseline_mib << 20U) {
    fail("the baseline would be larger than {} MiB, which is the limit; require less, or waive "
         "whole files",
         largest_baseline_mib);
  }
  write_file(fs::weakly_canonical(path), text);
}

} // namespace flagcost::policy
