#pragma once

#include "fleet/compare.hpp"
#include "fleet/formats/sheet.hpp"

// The formats of `audit` and `diff`. In JSON and SARIF, bytes that are not UTF-8 become U+FFFD.
namespace flagcost::fleet {

inline const Strings format_names{"table", "json", "sarif", "markdown", "html"};

std::unique_ptr<SurveyWriter> table_writer(const Survey& survey, const Print& print);
std::unique_ptr<SurveyWriter> json_writer(const Survey& survey, const Print& print);
std::unique_ptr<SurveyWriter> sarif_writer(const Survey& survey, const Print& print);
// For Markdown and HTML.
std::unique_ptr<SurveyWriter> sheet_writer(const Survey& survey, const Print& print);

// The parts of an audit's report that the terminal shows too.
std::vector<Section> glance_sections(const Survey& survey);
std::vector<Section> closure_sections(const Survey& survey);
Section gap_section(const std::vector<Gap>& gaps, bool is_gated);

std::string to_json(const DiffReport& report);
void write_sarif(const DiffReport& report, const Print& print);
Sheet sheet_of(const DiffReport& report);

} // namespace flagcost::fleet
