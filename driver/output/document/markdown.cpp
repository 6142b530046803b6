#include "base/support/escape.hpp"
#include "base/support/pattern.hpp"
#include "output/document/document.hpp"
#include "output/document/local_paths.hpp"

#include <llvm/ADT/StringExtras.h>

// Markdown in GitHub's dialect.
namespace flagcost::output {
namespace {

std::string markdown_word(std::string_view word) {
  // GitHub makes links, mentions, references, formulas and emoji of these even after a backslash.
  static const Pattern active(R"([@$]|://|www\.|#\d)");
  const bool emoji =
      std::ranges::count(word, ':') > 1 && !contains(word, "::") && !llvm::isDigit(word[0]);
  if (emoji || active.find(word, 0)) {
    const auto end = word.find_last_not_of(",;.") + 1;
    return fmt::format("`{}`{}", word.substr(0, end), word.substr(end));
  }
  std::string result;
  for (std::size_t at = 0; at < word.size(); ++at) {
    const bool inside = at > 0 && at + 1 < word.size() && llvm::isAlnum(word[at - 1]) &&
                        llvm::isAlnum(word[at + 1]);
    if (contains("\\*[]~#&", word.substr(at, 1)) || (word[at] == '_' && !inside)) {
      result += '\\';
    }
    result += word[at];
  }
  return result;
}

// Escapes text for a heading, a list item or a table cell. It links to nothing and mentions nobody.
std::string markdown_text(std::string_view text) {
  static const Pattern starts_list_or_rule(R"(^(--|([-+]|\d+[.)])( |$)))");
  // These characters end a word, so they are never inside a code span, where dialects disagree.
  std::string line = escape(trim(visible_line(without_local_paths(text))), " |`<>",
                            {" ", "\\|", "\\`", "&lt;", "&gt;"}, markdown_word);
  return starts_list_or_rule.find(line, 0) ? line.insert(line.find_first_not_of("0123456789"), "\\")
                                           : line;
}

std::string stressed(std::string_view text, Tone tone) {
  constexpr std::array signs{"", "**", "", "**", "**", "_"};
  return trim(text).empty() ? ""
                            : fmt::format("{0}{1}{0}", signs.at(static_cast<std::size_t>(tone)),
                                          markdown_text(text));
}

// The label's column, and those from `first` up to `end`. Markdown has no table without a header.
std::string markdown_table(const Grid& grid, std::size_t first, std::size_t end) {
  const auto line = [&](const auto& text_of) {
    std::string text = "| " + text_of(0) + " |";
    for (std::size_t column = first; column < end; ++column) {
      text += " " + text_of(column) + " |";
    }
    return text + '\n';
  };
  const bool starts_with_heading =
      grid.rows.front().kind == GridRow::Kind::heading && !grid.header();
  std::string text = line([&](std::size_t column) {
    return markdown_text(starts_with_heading ? grid.rows.front().cells[column].text
                                             : grid.columns[column].title);
  });
  text += line([&](std::size_t column) -> std::string {
    return grid.columns[column].content == Content::numbers ? "--:" : ":--";
  });
  for (const GridRow& row : std::views::drop(grid.rows, starts_with_heading ? 1 : 0)) {
    text += row.is_left_out_of(first, end) ? "" : line([&](std::size_t column) {
      const GridCell& cell = row.cells[column];
      return stressed(cell.text, cell.tone) + (cell.mark == ' ' ? "" : std::string{' ', cell.mark});
    });
  }
  return text;
}

struct MarkdownBlocks {
  std::string operator()(const Paragraph& one) const { return stressed(one.text, one.tone) + '\n'; }
  std::string operator()(const Warning& one) const {
    return "> **Warning:** " + markdown_text(one.text) + '\n';
  }
  std::string operator()(const List& list) const {
    return "- " + join(transformed(list.items, markdown_text), "\n- ") + '\n';
  }
  std::string operator()(const Code& code) const {
    std::string fence = "```";
    while (contains(code.text, fence)) {
      fence += fence;
    }
    return fmt::format("{0}{1}\n{2}\n{0}\n", fence, code.language,
                       escape(code.text, "\n\t", {"\n", "\t"}));
  }
  std::string operator()(const Rendered& one) const { return one.text; }

  // Each group of columns gets a table of its own.
  std::string operator()(const Grid& grid) const {
    Strings tables;
    for (std::size_t first = 1; first < grid.columns.size() || tables.empty();
         first = grid.end_of_group(first)) {
      const std::string group = first < grid.columns.size() ? grid.columns[first].group : "";
      tables.push_back((group.empty() ? "" : stressed(group, Tone::strong) + "\n\n") +
                       markdown_table(grid, first, grid.end_of_group(first)));
    }
    return join(tables, "\n");
  }
};

} // namespace

std::string markdown_of(const Document& document) {
  const auto text_of = [](const Block& block) { return std::visit(MarkdownBlocks(), block); };
  Strings parts = transformed(document.verdict, text_of);
  append(parts,
         {"## " + markdown_text(document.title) + '\n', markdown_text(document.byline) + '\n'});
  append(parts, transformed(document.conclusion, text_of));
  bool is_folded = false;
  for (const Section& section : document.sections) {
    if (section.is_background && !std::exchange(is_folded, true)) {
      parts.emplace_back("<details>\n<summary>System, flags and commands</summary>\n");
    }
    if (!section.heading.empty()) {
      parts.push_back("### " + markdown_text(section.heading) + '\n');
    }
    append(parts, transformed(section.blocks, text_of));
  }
  return join(parts, "\n") + (is_folded ? "\n</details>\n" : "");
}

} // namespace flagcost::output
