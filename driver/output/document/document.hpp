#pragma once

#include "base/support/terminal.hpp"

#include <variant>

// A report as headings, paragraphs, lists and tables, which three renderers lay out. All its text
// is plain, and may come from users: the renderers escape it.
namespace flagcost::output {

enum class Medium : std::uint8_t { terminal, markdown, page };

// These are the names that --format takes.
constexpr auto enum_names(Medium /*type*/) {
  return std::array{"table", "markdown", "html"};
}

struct Paragraph {
  std::string text;
  Tone tone = Tone::plain;
};

struct Warning {
  std::string text;
};

struct List {
  Strings items;
};

// Lines that are shown as they are.
struct Code {
  std::string text;
  std::string_view language = "sh";
};

// Something that only one medium can show, such as a chart. It is in that medium's form already.
struct Rendered {
  std::string text;
};

struct GridCell {
  std::string text;
  Tone tone = Tone::plain;
  char mark = ' '; // follows a number, and leaves its digits in line
  // Only a page uses the rest.
  std::string_view style;    // a class of its style sheet
  std::optional<double> key; // sorts a column of numbers
  Strings details;           // lines that a click on the cell shows
};

// What a column holds. In a terminal, prose in the last column is wrapped, and prose in the first
// turns each row into a paragraph.
enum class Content : std::uint8_t { words, numbers, prose };

struct GridColumn {
  std::string title; // a grid without any title has no header
  Content content = Content::words;
  std::string group; // names neighbouring columns that belong together
};

struct GridRow {
  enum class Kind : std::uint8_t {
    ordinary,
    heading, // it starts a group of rows
    detail,  // it is left out where it has nothing but its label
  };

  std::vector<GridCell> cells; // one for each column; the first is the row's label
  Kind kind = Kind::ordinary;

  bool is_left_out_of(std::size_t first_column, std::size_t end_column) const;
};

struct Grid {
  std::vector<GridColumn> columns;
  std::vector<GridRow> rows;
  bool is_sortable = false;

  // Cells that are missing at the end are empty.
  void add(std::vector<GridCell> cells, GridRow::Kind kind = GridRow::Kind::ordinary);
  void add_texts(const Strings& texts);
  // Returns the columns' titles as a row, if there are any.
  std::optional<GridRow> header() const;
  // Returns the index after the last column of the group that this column is in.
  std::size_t end_of_group(std::size_t column) const;
};

Grid grid_of_prose(const Strings& titles);
// Two columns without a header.
Grid grid_of_labelled(const std::vector<std::pair<std::string, std::string>>& lines);

using Block = std::variant<Paragraph, Warning, List, Code, Rendered, Grid>;

// Returns the grid below a remark on it, or nothing if it has no rows.
std::vector<Block> with_remark(const std::string& remark, Grid grid);

// Blocks without content are left out, and so are sections.
struct Section {
  std::string_view id; // names it in a page's address
  std::string heading; // may be empty
  std::vector<Block> blocks;
  std::string_view link;      // its name in a page's navigation bar, if not the heading
  bool is_background = false; // Markdown folds these away; they must come last there
};

Section section_of_warnings(const Strings& warnings);

struct Document {
  std::string title;
  std::string byline;
  // A gate's verdict comes before all else, and the conclusion follows the title. On a terminal,
  // where the end is what stays in view, the two close the document instead.
  std::vector<Block> verdict;
  std::vector<Block> conclusion;
  std::vector<Section> sections;
  // Only a page uses the rest.
  bool has_filter = false; // for the rows of all its tables
  std::string body_classes;
  std::size_t columns = 0; // the style sheet sizes charts by this
};

// Applies `change` to all running text, and so not to names, numbers and commands.
void change_prose(Document& document, const std::function<void(std::string&)>& change);

std::string render(Document document, Medium medium, const TerminalStyle& style = {});

// The three renderers, to which `render` gives a document without empty parts.
std::string terminal_text_of(const Document& document, const TerminalStyle& style);
std::string markdown_of(const Document& document);
std::string page_of(const Document& document);

} // namespace flagcost::output
