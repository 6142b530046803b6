#pragma once

#include "output/studies/formats.hpp"

// The formats that `flagcost test` is written in. Each takes the table of a study that only tests.
namespace flagcost::output {

std::string tests_to_text(const Table& table, const TerminalStyle& style);
std::string tests_to_brief(const Table& table);
std::string tests_to_markdown(const Table& table);
std::string tests_to_html(const Table& table);
std::string tests_to_json(const Table& table);
std::string tests_to_junit(const Table& table);

inline const std::map<std::string, Writer> test_formats{
    {"table", {[](const Table& table) { return tests_to_text(table, style_for(STDOUT_FILENO)); }}},
    {"brief", {tests_to_brief}},
    {"markdown", {tests_to_markdown}},
    {"html", {tests_to_html}},
    {"json", {tests_to_json}},
    {"junit", {tests_to_junit}}};

} // namespace flagcost::output
