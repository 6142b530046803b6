#pragma once

#include "support/terminal.hpp"

// A report as plain tables, which the terminal, Markdown and HTML each lay out in their own way.
namespace flagcost::fleet {

struct SheetCell {
  std::string text;
  std::string_view style;    // a class of the page's style sheet
  std::optional<double> key; // sorts a column of numbers
};

// A section without rows is left out.
struct Section {
  std::string_view id;
  std::string heading;
  std::string remark;
  Strings columns;
  std::vector<std::vector<SheetCell>> rows;
  bool is_numbers = false; // all columns but the first are short

  void add_texts(const Strings& texts) {
    rows.push_back(transformed(texts, [](const std::string& text) { return SheetCell{text}; }));
  }
};

struct Sheet {
  std::string title;
  std::string origin; // the program, its version and the date
  std::string verdict;
  bool is_failure = false;
  Strings warnings;
  std::vector<Section> sections;
};

// Such as "flagcost 0.1.0, 2027-03-01T09:30:00Z, scope program".
std::string origin_of(std::string_view date, std::string_view scope);

std::string to_terminal(const Section& section, const TerminalStyle& style);
// The format is table, markdown or html.
std::string render(Sheet sheet, std::string_view format, const TerminalStyle& style);

} // namespace flagcost::fleet
