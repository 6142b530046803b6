#include "fleet/formats/file_tables.hpp"

namespace flagcost::fleet {
namespace {

using audit::FileAudit;
using audit::Finding;
using audit::Scope;
using audit::Site;

constexpr std::size_t name_width = 22;
constexpr std::size_t verdict_width = 14;

Colour colour_of(AuditVerdict verdict) {
  constexpr std::array colours{Colour::green, Colour::yellow, Colour::red, Colour::dim,
                               Colour::dim};
  return colours.at(static_cast<std::size_t>(verdict));
}

std::string ratio_of(const Finding& finding) {
  return finding.total_sites == 0
             ? ""
             : fmt::format("{}/{}", finding.protected_sites, finding.total_sites);
}

std::string outside_of(const Finding& finding) {
  Strings parts;
  for (const audit::Outside& part : finding.outside) {
    parts.push_back(
        fmt::format("{} {}/{}", name_of(part.owner), part.protected_sites, part.total_sites));
  }
  return join(parts, ", ");
}

// Rust's code gets none of the C compiler's flags, so its share is shown apart.
std::string remarks_on(const Finding& finding) {
  Strings remarks{finding.note};
  if (finding.verdict == AuditVerdict::partial &&
      find_by(finding.languages, binary::Language::rust, &audit::ByLanguage::language)) {
    remarks.push_back(join(transformed(finding.languages,
                                       [](const audit::ByLanguage& part) {
                                         return fmt::format("{} {}/{}", name_of(part.language),
                                                            part.protected_sites, part.total_sites);
                                       }),
                           ", "));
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
  if (site.owner != audit::Owner::program) {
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

struct ColouredText {
  std::string text;
  Colour colour = Colour::none;
};

std::vector<ColouredText> column_of(const FileAudit& file, const std::string& title, Scope scope) {
  std::vector<ColouredText> column{{title, Colour::bold}};
  for (const Finding& finding : file.findings) {
    column.push_back(
        {finding.is_for_architecture() ? summary_of(finding) : "-", colour_of(finding.verdict)});
  }
  const std::uint64_t outside =
      scope == Scope::all ? 0 : file.bytes.plt + file.bytes.startup + file.bytes.runtime;
  for (const std::uint64_t bytes : {file.code_bytes, outside, file.bytes.undecoded}) {
    column.push_back({std::to_string(bytes)});
  }
  return column;
}

} // namespace

std::string in_detail(const FileAudit& file, Scope scope, const TerminalStyle& style) {
  std::string text = fmt::format(
      "{}: {}{}{}, {}, scope {}\n", style.paint(printable(file.path), Colour::bold),
      file.stripped ? "stripped " : "", file.runs_here ? "" : fmt::format("{} ", file.architecture),
      name_of(file.kind), counted(file.functions, "function"), name_of(scope));
  constexpr std::size_t ratio_width = 17;
  text += "\n" +
          style.heading(pad_right("mitigation", name_width) + pad_right("verdict", verdict_width) +
                        pad_left("protected/sites", ratio_width) +
                        (scope == Scope::all ? "" : "   outside the scope"));
  const auto findings = filtered(file.findings, std::mem_fn(&Finding::is_for_architecture));
  for (const Finding& finding : findings) {
    const std::string_view verdict = name_of(finding.verdict);
    text += ended_line(pad_right(finding.mitigation, name_width) +
                       style.paint(verdict, colour_of(finding.verdict)) +
                       pad_left(ratio_of(finding), verdict_width + ratio_width - verdict.size()) +
                       "   " + outside_of(finding));
  }
  text += "\n";
  for (const Finding& finding : findings) {
    if (const std::string remarks = remarks_on(finding); !remarks.empty()) {
      text += hanging(pad_right(finding.mitigation, name_width), remarks, style.width);
    }
  }
  const audit::ByteAccount& bytes = file.bytes;
  text += "\n" + hanging("Code: ",
                         fmt::format("{} = {} program + {} PLT + {} start-up + {} runtime + {} "
                                     "padding + {} undecoded",
                                     counted(file.code_bytes, "byte"), bytes.program, bytes.plt,
                                     bytes.startup, bytes.runtime, bytes.padding, bytes.undecoded),
                         style.width);
  if (!file.debug_file.empty()) {
    text += hanging("Debug file: ", file.debug_file.string(), style.width);
  }
  for (const std::string& note : file.notes) {
    text += hanging("Note: ", note, style.width);
  }
  return text;
}

std::string side_by_side(const std::vector<FileAudit>& files, Scope scope,
                         const TerminalStyle& style) {
  std::string text = fmt::format("{}, scope {}\n", counted(files.size(), "file"), name_of(scope));
  Strings labels{"mitigation"};
  append(labels, transformed(files.front().findings, &Finding::mitigation));
  append(labels, {"code bytes", "  outside the scope", "  undecoded"});
  std::vector<Strings> blocks; // the lines of as many columns as fit
  std::size_t used = 0;
  for (std::size_t i = 0; i < files.size(); ++i) {
    const FileAudit& file = files[i];
    // A long path is replaced by a number, which a line above the table explains.
    constexpr std::size_t longest_title = 24;
    std::string title = printable(file.path);
    if (display_width(title) > longest_title) {
      text += fmt::format("[{}] {}\n", i + 1, title);
      const std::string name = printable(fs::path(file.path).filename().string());
      title = fmt::format("[{}] {}", i + 1, shortened(name, longest_title - 5));
    }
    const std::vector<ColouredText> column = column_of(file, title, scope);
    const auto widths =
        transformed(column, [](const ColouredText& cell) { return display_width(cell.text); });
    const std::size_t width = std::ranges::max(widths) + 2;
    if (blocks.empty() || used + width > style.width) {
      blocks.push_back(
          transformed(labels, [](auto& label) { return pad_right(label, name_width); }));
      used = name_width;
    }
    used += width;
    for (std::size_t row = 0; row < labels.size(); ++row) {
      blocks.back()[row] += style.paint(column[row].text, column[row].colour);
      blocks.back()[row].append(width - widths[row], ' ');
    }
  }
  // A row is left out if it is for the architecture of none of the files.
  for (Strings& block : blocks) {
    for (std::size_t row = files.front().findings.size(); row > 0; --row) {
      if (std::ranges::none_of(files, [&](const FileAudit& file) {
            return file.findings[row - 1].is_for_architecture();
          })) {
        block.erase(block.begin() + static_cast<std::ptrdiff_t>(row));
      }
    }
    text += "\n" + join(transformed(block, ended_line), "");
  }
  return text;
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

} // namespace flagcost::fleet
