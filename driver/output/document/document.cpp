#include "output/document/document.hpp"

namespace flagcost::output {
namespace {

bool is_empty(const Block& block) {
  return std::visit(
      []<typename Kind>(const Kind& one) {
        if constexpr (std::is_same_v<Kind, Grid>) {
          return one.rows.empty();
        } else if constexpr (std::is_same_v<Kind, List>) {
          return one.items.empty();
        } else {
          return trim(one.text).empty();
        }
      },
      block);
}

} // namespace

bool GridRow::is_left_out_of(std::size_t first_column, std::size_t end_column) const {
  return kind == Kind::detail &&
         std::ranges::all_of(std::span(cells).subspan(first_column, end_column - first_column),
                             &std::string::empty, &GridCell::text);
}

void Grid::add(std::vector<GridCell> cells, GridRow::Kind kind) {
  cells.resize(columns.size());
  rows.push_back({std::move(cells), kind});
}

void Grid::add_texts(const Strings& texts) {
  add(transformed(texts, [](const std::string& text) { return GridCell{text}; }));
}

std::optional<GridRow> Grid::header() const {
  if (std::ranges::all_of(columns, &std::string::empty, &GridColumn::title)) {
    return std::nullopt;
  }
  return GridRow{transformed(
      columns, [](const GridColumn& one) { return GridCell{one.title, Tone::strong}; })};
}

std::size_t Grid::end_of_group(std::size_t column) const {
  std::size_t end = column;
  while (end < columns.size() && columns[end].group == columns[column].group) {
    ++end;
  }
  return end;
}

Grid grid_of_prose(const Strings& titles) {
  return {
      transformed(titles, [](auto& title) { return GridColumn{title, Content::prose}; }), {}, true};
}

Grid grid_of_labelled(const std::vector<std::pair<std::string, std::string>>& lines) {
  Grid grid{{{}, {"", Content::prose}}};
  for (const auto& [label, text] : lines) {
    grid.add_texts({label, text});
  }
  return grid;
}

std::vector<Block> with_remark(const std::string& remark, Grid grid) {
  std::vector<Block> blocks{Paragraph{grid.rows.empty() ? "" : remark, Tone::aside}};
  blocks.emplace_back(std::move(grid));
  return blocks;
}

Section section_of_warnings(const Strings& warnings) {
  return {"warnings", "", transformed(warnings, [](auto& text) { return Block(Warning{text}); })};
}

void change_prose(Document& document, const std::function<void(std::string&)>& change) {
  const auto change_block = [&]<typename Kind>(Kind& block) {
    if constexpr (std::is_same_v<Kind, Paragraph> || std::is_same_v<Kind, Warning>) {
      change(block.text);
    } else if constexpr (std::is_same_v<Kind, List>) {
      std::ranges::for_each(block.items, change);
    }
  };
  const auto change_all = [&](std::vector<Block>& blocks) {
    std::ranges::for_each(blocks, [&](Block& block) { std::visit(change_block, block); });
  };
  change_all(document.conclusion);
  std::ranges::for_each(document.sections, change_all, &Section::blocks);
}

std::string render(Document document, Medium medium, const TerminalStyle& style) {
  std::erase_if(document.verdict, is_empty);
  std::erase_if(document.conclusion, is_empty);
  for (Section& section : document.sections) {
    std::erase_if(section.blocks, is_empty);
  }
  std::erase_if(document.sections, [](const Section& section) { return section.blocks.empty(); });
  if (medium == Medium::terminal) {
    return terminal_text_of(document, style);
  }
  return medium == Medium::page ? page_of(document) : markdown_of(document);
}

} // namespace flagcost::output
