#include "fleet/formats/sheet.hpp"

#include "report/formats/html/frame.hpp"
#include "report/formats/markdown.hpp"
#include "support/installation.hpp"

namespace flagcost::fleet {
namespace {

std::string number_table(const Section& section, const TerminalStyle& style) {
  constexpr std::size_t label_width = 22;
  constexpr std::size_t least_width = 8;
  const auto line = [&](const Strings& texts) {
    std::string text = pad_right(texts.front(), label_width);
    for (std::size_t i = 1; i < texts.size(); ++i) {
      text += pad_left(texts[i], std::max(section.columns[i].size() + 2, least_width));
    }
    return text;
  };
  std::string text = style.heading(line(transformed(section.columns, lower_case)));
  for (const auto& row : section.rows) {
    text += ended_line(line(transformed(row, &SheetCell::text)));
  }
  return text;
}

// Each row is a paragraph below its first cell, which is said once for the rows that share it.
std::string paragraph_list(const Section& section, const TerminalStyle& style) {
  std::string text;
  std::string previous;
  for (const auto& row : section.rows) {
    if (std::exchange(previous, row.front().text) != row.front().text) {
      text += "  " + printable(row.front().text) + "\n";
    }
    for (std::size_t i = 1; i < row.size(); ++i) {
      text +=
          row[i].text.empty() ? "" : hanging(i == 1 ? "    " : "      ", row[i].text, style.width);
    }
  }
  return text;
}

std::string as_text(const Sheet& sheet, const TerminalStyle& style) {
  std::string text = style.heading(printable(sheet.title));
  for (const Section& section : sheet.sections) {
    text += to_terminal(section, style);
  }
  return text + "\n" +
         style.paint(hanging("", sheet.verdict, style.width),
                     sheet.is_failure ? Colour::red : Colour::green);
}

std::string as_markdown(const Sheet& sheet) {
  using report::markdown_text;
  std::string text =
      fmt::format("# {}\n\n{}\n", markdown_text(sheet.title), markdown_text(sheet.origin));
  text += sheet.verdict.empty() ? "" : fmt::format("\n**{}**\n", markdown_text(sheet.verdict));
  for (const std::string& warning : sheet.warnings) {
    text += fmt::format("\n> **Warning:** {}\n", markdown_text(warning));
  }
  for (const Section& section : sheet.sections) {
    text += fmt::format("\n## {}\n\n", markdown_text(section.heading));
    text += section.remark.empty() ? "" : markdown_text(section.remark) + "\n\n";
    Strings rules(section.columns.size(), section.is_numbers ? "--:" : "---");
    rules.front() = "---";
    text +=
        report::table_line(transformed(section.columns, markdown_text)) + report::table_line(rules);
    for (const auto& row : section.rows) {
      text += report::table_line(
          transformed(row, [](const SheetCell& cell) { return markdown_text(cell.text); }));
    }
  }
  return text;
}

void add_table(report::Markup& html, const Section& section) {
  html.add(R"(<div class="card scroll"><table class="sheet{}"><thead><tr>)",
           section.is_numbers ? " short" : "");
  for (std::size_t i = 0; i < section.columns.size(); ++i) {
    const bool has_keys =
        std::ranges::any_of(section.rows, [&](const auto& row) { return row[i].key.has_value(); });
    html.add(R"(<th scope="col" data-sort="{}"><button>{}</button></th>)",
             has_keys ? "key" : "name", section.columns[i]);
  }
  html.add("</tr></thead><tbody>\n");
  for (const auto& row : section.rows) {
    html.add("<tr>");
    for (const SheetCell& cell : row) {
      html.add("<td");
      if (!cell.style.empty()) {
        html.add(R"( class="{}")", cell.style);
      }
      if (cell.key) {
        html.add(R"( data-key="{}")", *cell.key);
      }
      html.add(">{}</td>", cell.text);
    }
    html.add("</tr>\n");
  }
  html.add("</tbody></table></div>\n");
}

std::string as_html(const Sheet& sheet) {
  report::Markup html;
  report::add_head(html, sheet.title);
  html.add("<body class=\"dense\">\n<header>\n<p class=\"aside\">{}</p>\n<h1>{}</h1>\n<nav>",
           sheet.origin, sheet.title);
  for (const Section& section : sheet.sections) {
    html.add(R"(<a href="#{}">{}</a> )", section.id, section.heading);
  }
  html.add("</nav>\n</header>\n<main>\n");
  if (!sheet.verdict.empty()) {
    html.add("<p id=\"gate\" class=\"{}\"><b>{}</b></p>\n", sheet.is_failure ? "warning" : "card",
             sheet.verdict);
  }
  for (const std::string& warning : sheet.warnings) {
    html.add("<p class=\"warning\"><b>Warning:</b> {}</p>\n", warning);
  }
  html.add(
      R"(<form><input type="search" placeholder="Filter by path, mitigation or function" aria-label="Filter">)"
      R"(<select aria-label="Verdict" hidden><option value="">Files with any verdict</option></select></form>)");
  for (const Section& section : sheet.sections) {
    html.add("\n<section id=\"{}\">\n<h2>{}</h2>\n<p class=\"aside\">{}</p>\n", section.id,
             section.heading, section.remark);
    add_table(html, section);
    html.add("</section>\n");
  }
  report::add_foot(html);
  return html.take();
}

} // namespace

std::string origin_of(std::string_view date, std::string_view scope) {
  return fmt::format("flagcost {}, {}, scope {}", program_version(), date, scope);
}

std::string to_terminal(const Section& section, const TerminalStyle& style) {
  if (section.rows.empty()) {
    return "";
  }
  return "\n" +
         (section.is_numbers
              ? number_table(section, style)
              : style.heading(section.heading) +
                    (section.remark.empty() ? "" : hanging("", section.remark, style.width)) +
                    paragraph_list(section, style));
}

std::string render(Sheet sheet, std::string_view format, const TerminalStyle& style) {
  std::erase_if(sheet.sections, [](const Section& section) { return section.rows.empty(); });
  if (format == "table") {
    return as_text(sheet, style);
  }
  return format == "html" ? as_html(sheet) : as_markdown(sheet);
}

} // namespace flagcost::fleet
