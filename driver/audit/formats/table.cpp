#include "audit/command.hpp"

namespace flagcost::audit {
namespace {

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

std::string summary_of(const Finding& finding) {
  return std::string(trim(fmt::format("{} {}", name_of(finding.verdict), ratio_of(finding))));
}

std::string outside_of(const Finding& finding) {
  Strings parts;
  for (const Outside& part : finding.outside) {
    parts.push_back(
        fmt::format("{} {}/{}", name_of(part.owner), part.protected_sites, part.total_sites));
  }
  return join(parts, ", ");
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
  const bool in_code = site.address != 0 || !site.function.empty();
  if (!in_code) {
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

// Lists the unprotected sites, one per line, under the reason that they share.
std::string site_list(const Finding& finding, std::size_t width) {
  std::string text;
  for (const std::string& reason : distinct(transformed(finding.unprotected, &Site::reason))) {
    text += hanging("  ", reason, width);
    for (const Site& site : finding.unprotected) {
      text += site.reason == reason ? site_line(site, width) : "";
    }
  }
  const std::uint64_t listed = finding.protected_sites + finding.incidental_sites +
                               finding.undecided_sites + finding.unprotected.size();
  if (finding.total_sites > listed) {
    text += fmt::format("  and {} more; --all-sites lists them\n", finding.total_sites - listed);
  }
  return text;
}

class TableWriter {
public:
  TableWriter(const Report& report, const TerminalStyle& style, bool all_sites)
      : _report(report), _style(style), _all_sites(all_sites) {}

  std::string write() {
    if (_report.files.size() == 1) {
      write_one(_report.files.front());
    } else {
      write_side_by_side();
    }
    write_sites();
    write_libraries();
    write_gate();
    return std::move(_text);
  }

private:
  void heading(const std::string& line) { _text += "\n" + _style.heading(line); }

  void write_one(const FileAudit& file) {
    _text +=
        fmt::format("{}: {}{}, {}, scope {}\n", _style.paint(printable(file.path), Colour::bold),
                    file.stripped ? "stripped " : "", name_of(file.kind),
                    counted(file.functions, "function"), name_of(_report.scope));
    constexpr std::size_t ratio_width = 17;
    heading(pad_right("mitigation", name_width) + pad_right("verdict", verdict_width) +
            pad_left("protected/sites", ratio_width) +
            (_report.scope == Scope::all ? "" : "   outside the scope"));
    for (const Finding& finding : file.findings) {
      const std::string_view verdict = name_of(finding.verdict);
      _text +=
          ended_line(pad_right(finding.mitigation, name_width) +
                     _style.paint(verdict, colour_of(finding.verdict)) +
                     pad_left(ratio_of(finding), verdict_width + ratio_width - verdict.size()) +
                     "   " + outside_of(finding));
    }
    _text += "\n";
    for (const Finding& finding : file.findings) {
      if (!finding.note.empty()) {
        _text += hanging(pad_right(finding.mitigation, name_width), finding.note, _style.width);
      }
    }
    const ByteAccount& bytes = file.bytes;
    _text +=
        "\n" + hanging("Code: ",
                       fmt::format("{} = {} program + {} PLT + {} start-up + {} runtime + {} "
                                   "padding + {} undecoded",
                                   counted(file.code_bytes, "byte"), bytes.program, bytes.plt,
                                   bytes.startup, bytes.runtime, bytes.padding, bytes.undecoded),
                       _style.width);
    for (const std::string& note : file.notes) {
      _text += hanging("Note: ", note, _style.width);
    }
  }

  struct TextColumn {
    Strings cells;
    std::vector<Colour> colours;
    std::size_t width = 0;

    void add(std::string cell, Colour colour = Colour::none) {
      width = std::max(width, display_width(cell) + 2);
      cells.push_back(std::move(cell));
      colours.push_back(colour);
    }
  };

  // A long path is replaced by a number, which a line above the table explains.
  TextColumn column_of(const FileAudit& file, std::size_t number) {
    constexpr std::size_t longest_title = 24;
    std::string title = printable(file.path);
    if (display_width(title) > longest_title) {
      _text += fmt::format("[{}] {}\n", number, title);
      const std::string name = printable(fs::path(file.path).filename().string());
      title = fmt::format("[{}] {}", number, shortened(name, longest_title - 5));
    }
    TextColumn column;
    column.add(title, Colour::bold);

    for (const Finding& finding : file.findings) {
      column.add(summary_of(finding), colour_of(finding.verdict));
    }
    const std::uint64_t outside =
        _report.scope == Scope::all ? 0 : file.bytes.plt + file.bytes.startup + file.bytes.runtime;
    for (const std::uint64_t bytes : {file.code_bytes, outside, file.bytes.undecoded}) {
      column.add(std::to_string(bytes));
    }
    return column;
  }

  void write_side_by_side() {
    _text += fmt::format("{}, scope {}\n", counted(_report.files.size(), "file"),
                         name_of(_report.scope));
    Strings labels{"mitigation"};
    append(labels, transformed(_report.files.front().findings, &Finding::mitigation));
    append(labels, {"code bytes", "  outside the scope", "  undecoded"});
    std::vector<TextColumn> columns;
    columns.reserve(_report.files.size());
    for (const FileAudit& file : _report.files) {
      columns.push_back(column_of(file, columns.size() + 1));
    }
    // As many columns as fit make one block.
    for (std::span<const TextColumn> rest = columns; !rest.empty();) {
      std::size_t count = 1;
      for (std::size_t width = name_width + rest[0].width;
           count < rest.size() && width + rest[count].width <= _style.width; ++count) {
        width += rest[count].width;
      }
      write_block(labels, rest.first(count));
      rest = rest.subspan(count);
    }
  }

  void write_block(const Strings& labels, std::span<const TextColumn> columns) {
    _text += "\n";
    for (std::size_t row = 0; row < labels.size(); ++row) {
      std::string line = pad_right(labels[row], name_width);
      for (const TextColumn& column : columns) {
        line += _style.paint(column.cells[row], column.colours[row]);
        line.append(column.width - display_width(column.cells[row]), ' ');
      }
      _text += ended_line(line);
    }
  }

  bool lists_sites_of(const Finding& finding) const {
    const auto& requirements = _report.requirements;
    if (requirements.empty()) {
      return _all_sites || (finding.verdict == AuditVerdict::partial && _report.files.size() == 1);
    }
    return std::ranges::any_of(requirements, [&](const Requirement& requirement) {
      return requirement.mitigation == finding.mitigation &&
             (_all_sites || finding.verdict == AuditVerdict::partial ||
              !meets(finding, requirement));
    });
  }

  void write_sites() {
    for (const FileAudit& file : _report.files) {
      for (const Finding& finding : file.findings) {
        if (!finding.unprotected.empty() && lists_sites_of(finding)) {
          heading("Without " + finding.mitigation +
                  (_report.files.size() > 1 ? " in " + printable(file.path) : ""));
          _text += site_list(finding, _style.width);
        }
      }
    }
  }

  void write_libraries() {
    Strings audited;
    Strings needed;
    for (const FileAudit& file : _report.files) {
      append(audited, {file.soname, fs::path(file.path).filename().string()});
      append_new(needed, file.needed);
    }
    needed = without(needed, audited);
    if (!needed.empty()) {
      _text += "\n" + hanging("Shared libraries: ",
                              join(needed, ", ") + ". These were not audited, and the program's "
                                                   "flags leave them unhardened.",
                              _style.width);
    }
  }

  void write_gate() {
    const auto results = apply_gate(_report.requirements, _report.files);
    _text += results.empty() ? "" : "\n";
    for (const GateResult& result : results) {
      const Requirement& requirement = *result.requirement;
      const Finding& finding = *result.finding;
      const std::string share =
          requirement.percent < 100 ? fmt::format(":{}", requirement.percent) : "";
      const bool explain = finding.verdict == AuditVerdict::unverifiable;
      _text +=
          result.passed ? _style.paint("pass", Colour::green) : _style.paint("FAIL", Colour::red);
      _text +=
          hanging("      ",
                  fmt::format("{}{} in {}: {}{}", requirement.mitigation, share, result.file->path,
                              summary_of(finding), explain ? " (" + finding.note + ")" : ""),
                  _style.width)
              .substr(4);
    }
  }

  const Report& _report;
  const TerminalStyle& _style;
  bool _all_sites;
  std::string _text;
};

} // namespace

std::string to_table(const Report& report, const TerminalStyle& style, bool all_sites) {
  return TableWriter(report, style, all_sites).write();
}

} // namespace flagcost::audit
