#include "base/support/markup.hpp"
#include "output/document/assets.hpp"
#include "output/document/document.hpp"

// A page is one file. It needs no other, and may load none.
namespace flagcost::output {
namespace {

struct PageBlocks {
  Markup& html;

  void operator()(const Paragraph& one) const {
    html.add("<p class=\"{}\">{}</p>\n", name_of(one.tone), one.text);
  }
  void operator()(const Warning& one) const {
    html.add("<p class=\"warning\"><b>Warning:</b> {}</p>\n", one.text);
  }
  void operator()(const List& list) const {
    html.add("<ul class=\"card notes\">\n");
    for (const auto& item : list.items) {
      html.add("<li>{}</li>\n", item);
    }
    html.add("</ul>\n");
  }
  void operator()(const Code& code) const { html.add("<pre class=\"card\">{}</pre>\n", code.text); }
  void operator()(const Rendered& one) const { html.add_markup(one.text); }

  void operator()(const Grid& grid) const {
    html.add(R"(<div class="card scroll" tabindex="0"><table class="sheet{}">)",
             find_by(grid.columns, Content::prose, &GridColumn::content) ? "" : " short");
    if (grid.header()) {
      add_header(grid);
    }
    html.add("<tbody>\n");
    for (const GridRow& row : grid.rows) {
      if (!row.is_left_out_of(1, row.cells.size())) {
        html.add("<tr{}>", row.kind == GridRow::Kind::heading ? " class=group" : "");
        for (std::size_t column = 0; column < row.cells.size(); ++column) {
          add_cell(row.cells[column], grid.columns[column].content);
        }
        html.add("</tr>\n");
      }
    }
    html.add("</tbody></table></div>\n");
  }

  void add_header(const Grid& grid) const {
    html.add("<thead><tr>");
    for (std::size_t index = 0; index < grid.columns.size(); ++index) {
      const GridColumn& column = grid.columns[index];
      const std::string title = join(distinct({column.group, column.title}), ": ");
      html.add(R"(<th scope="col" class="{}")", column.content == Content::numbers ? "number" : "");
      if (grid.is_sortable) {
        const bool has_keys = std::ranges::any_of(
            grid.rows, [&](const GridRow& row) { return row.cells[index].key.has_value(); });
        html.add(R"( data-sort="{}"><button>{}</button></th>)", has_keys ? "key" : "name", title);
      } else {
        html.add(">{}</th>", title);
      }
    }
    html.add("</tr></thead>");
  }

  void add_cell(const GridCell& cell, Content content) const {
    constexpr std::array classes{"", " number", " prose"};
    if (cell.style.empty()) {
      html.add(R"(<td class="{}{}")", name_of(cell.tone),
               classes.at(static_cast<std::size_t>(content)));
    } else {
      html.add(R"(<td class="{}")", cell.style);
    }
    if (cell.key) {
      html.add(R"( data-key="{}")", *cell.key);
    }
    if (cell.details.empty()) {
      html.add(">{}{}</td>", cell.text, cell.mark == ' ' ? "" : std::string{' ', cell.mark});
    } else {
      html.add("><details><summary>{}</summary><pre>{}</pre></details></td>", cell.text,
               join(cell.details, "\n"));
    }
  }
};

void add_head(Markup& html, const Document& document) {
  html.add(R"(<!DOCTYPE html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; img-src data:; style-src 'unsafe-inline'; script-src 'unsafe-inline'">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>{}</title>
<link rel="icon" href="data:,">
<style>
)",
           document.title);
  html.add_markup(page_css);
  html.add("</style>\n</head>\n<body class=\"{}\" style=\"--columns:{}\">\n"
           "<header>\n<p class=\"aside\">{}</p>\n<h1>{}</h1>\n<nav>",
           document.body_classes, document.columns, document.byline, document.title);
  for (const Section& section : document.sections) {
    if (!section.heading.empty()) {
      html.add(R"(<a href="#{}">{}</a> )", section.id,
               section.link.empty() ? section.heading : section.link);
    }
  }
  html.add("</nav>\n</header>\n");
}

} // namespace

std::string page_of(const Document& document) {
  Markup html;
  const auto add_blocks = [&](const std::vector<Block>& blocks) {
    for (const Block& block : blocks) {
      std::visit(PageBlocks{html}, block);
    }
  };
  add_head(html, document);
  html.add("<main>\n<div id=\"gate\">");
  add_blocks(document.verdict);
  html.add("</div>\n<div id=\"conclusion\">");
  add_blocks(document.conclusion);
  html.add("</div>\n");
  if (document.has_filter) {
    html.add(
        R"(<form><input type="search" placeholder="Filter by path, mitigation or function" aria-label="Filter">)"
        R"(<select aria-label="Verdict" hidden><option value="">Files with any verdict</option></select></form>)");
  }
  for (const Section& section : document.sections) {
    html.add("<section id=\"{}\">\n", section.id);
    if (!section.heading.empty()) {
      html.add("<h2>{}</h2>\n", section.heading);
    }
    add_blocks(section.blocks);
    html.add("</section>\n");
  }
  html.add("</main>\n<script>\n");
  html.add_markup(page_js);
  html.add("</script>\n</body>\n</html>\n");
  return html.take();
}

} // namespace flagcost::output
