#include "output/audits/file_tables.hpp"

namespace flagcost::output {
namespace {

using audit::FileAudit;
using audit::Scope;

Tone tone_of(AuditVerdict verdict) {
  constexpr std::array tones{Tone::good,  Tone::doubt, Tone::bad,
                             Tone::aside, Tone::aside, Tone::aside};
  return tones.at(static_cast<std::size_t>(verdict));
}

// Such as "plt 0/4, startup 1/2".
std::string counts_of(const auto& parts) {
  return join(transformed(parts,
                          [](const auto& part) {
                            return fmt::format("{} {}", name_of(part.first), part.second.counts());
                          }),
              ", ");
}

// Other languages get none of the C compiler's flags, so their shares are shown apart.
std::string remarks_on(const Finding& finding) {
  Strings remarks{finding.verdict == AuditVerdict::not_applicable ? "" : finding.note};
  auto languages = finding.languages;
  std::erase_if(languages, [](const auto& one) { return one.second.total_sites == 0; });
  if (finding.verdict == AuditVerdict::partial && languages.size() > 1 &&
      languages.rbegin()->first >= Language::rust) {
    remarks.push_back(counts_of(languages));
  }
  if (contains(finding.evidence, "compiler records")) {
    remarks.emplace_back("the compiler's records settled what the code could not");
  }
  return join(distinct(remarks), "; ");
}

// Cuts printable text to this width, with dots at the end.
std::string shortened(std::string text, std::size_t width) {
  if (display_width(text) <= width) {
    return text;
  }
  // A character is never wider than it is long in bytes.
  std::size_t end = width - 3;
  while (end > 0 && (static_cast<unsigned char>(text[end]) & 0xc0) == 0x80) {
    --end;
  }
  text.resize(end);
  return text + "...";
}

std::string site_line(const Site& site, std::size_t width) {
  if (site.address == 0 && site.function.empty()) {
    return {};
  }
  const std::string address = fmt::format("    {:>#10x}  ", site.address);
  std::string where;
  if (site.owner != Owner::program) {
    where += fmt::format("  ({})", name_of(site.owner));
  }
  if (!site.file.empty()) {
    where += fmt::format("  {}:{}", printable(fs::path(site.file).filename().string()), site.line);
  }
  constexpr std::size_t least_room = 30;
  const std::size_t taken = address.size() + display_width(where);
  const std::size_t room = std::max(width, taken + least_room) - taken;
  return address + shortened(printable(site.function), room) + where + "\n";
}

} // namespace

Document in_detail(const FileAudit& file, Scope scope) {
  Grid verdicts{{{"mitigation"},
                 {"verdict"},
                 {"protected/sites", Content::numbers},
                 {scope == Scope::all ? "" : "outside the scope", Content::prose}}};
  Grid remarks = grid_of_labelled({});
  for (const Finding& finding :
       filtered(file.findings, std::mem_fn(&Finding::is_for_architecture))) {
    verdicts.add({{finding.mitigation},
                  {std::string(name_of(finding.verdict)), tone_of(finding.verdict)},
                  {finding.counts()},
                  {counts_of(finding.outside)}});
    remarks.add({{finding.mitigation}, {remarks_on(finding)}}, GridRow::Kind::detail);
  }
  const audit::ByteAccount& bytes = file.bytes;
  Grid facts = grid_of_labelled(
      {{"Code:",
        fmt::format(
            "{} = {} program + {} PLT + {} start-up + {} runtime + {} padding + {} undecoded",
            counted(file.code_bytes, "byte"), bytes.program, bytes.plt, bytes.startup,
            bytes.runtime, bytes.padding, bytes.undecoded)}});
  facts.rows.resize(file.code_was_read ? 1 : 0);
  facts.add({{"Debug file:"}, {file.debug_file.string()}}, GridRow::Kind::detail);
  for (const std::string& note : file.notes) {
    facts.add_texts({"Note:", note});
  }
  const bool names_language =
      file.main_language == Language::rust || file.main_language == Language::go;
  const std::string code =
      fmt::format("{}{}, scope {}", counted(file.functions, "function"),
                  names_language ? fmt::format(", mostly in {}", name_of(file.main_language)) : "",
                  name_of(scope));
  return {.title = fmt::format("{}: {}{}{}, {}", file.path, file.stripped ? "stripped " : "",
                               file.runs_here ? "" : fmt::format("{} ", file.architecture),
                               name_of(file.kind), file.code_was_read ? code : "headers only"),
          .sections = {{.blocks = {verdicts, remarks, facts}}}};
}

Document side_by_side(const std::vector<FileAudit>& files, Scope scope) {
  // A long path is replaced by a number, which a line above the table explains.
  constexpr std::size_t longest_title = 24;
  std::string long_paths;
  Grid grid{{{"mitigation"}}};
  for (const FileAudit& file : files) {
    std::string title = printable(file.path);
    if (const std::size_t number = grid.columns.size(); display_width(title) > longest_title) {
      long_paths += fmt::format("[{}] {}\n", number, title);
      const std::string name = printable(fs::path(file.path).filename().string());
      title = fmt::format("[{}] {}", number, shortened(name, longest_title - 5));
    }
    grid.columns.push_back({title});
  }
  const auto add_row = [&](const std::string& label, const auto& cell_of) {
    std::vector<GridCell> cells = transformed(files, cell_of);
    if (std::ranges::count(cells, "-", &GridCell::text) < std::ssize(cells)) {
      cells.insert(cells.begin(), {label});
      grid.add(cells);
    }
  };
  for (std::size_t row = 0; row < files.front().findings.size(); ++row) {
    add_row(files.front().findings[row].mitigation, [&](const FileAudit& file) {
      const Finding& finding = file.findings[row];
      return GridCell{finding.is_for_architecture() ? finding.summary() : "-",
                      tone_of(finding.verdict)};
    });
  }
  const auto add_bytes = [&](const std::string& label, const auto& count_of) {
    add_row(label, [&](const FileAudit& file) {
      return GridCell{file.code_was_read ? std::to_string(count_of(file)) : "-"};
    });
  };
  add_bytes("code bytes", std::mem_fn(&FileAudit::code_bytes));
  add_bytes("  outside the scope", [&](const FileAudit& file) {
    return scope == Scope::all ? 0 : file.bytes.plt + file.bytes.startup + file.bytes.runtime;
  });
  add_bytes("  undecoded", [](const FileAudit& file) { return file.bytes.undecoded; });
  return {.title = fmt::format("{}, scope {}", counted(files.size(), "file"), name_of(scope)),
          .sections = {{.blocks = {Rendered{long_paths}, grid}}}};
}

std::string site_list(const std::vector<Site>& sites, std::uint64_t count, std::size_t width) {
  std::string text;
  for (const std::string& reason : distinct(transformed(sites, &Site::reason))) {
    text += hanging("  ", reason, width);
    for (const Site& site : sites) {
      text += site.reason == reason ? site_line(site, width) : "";
    }
  }
  if (count > sites.size()) {
    text += fmt::format("  and {} more; --all-sites lists them\n", count - sites.size());
  }
  return text;
}

} // namespace flagcost::output
