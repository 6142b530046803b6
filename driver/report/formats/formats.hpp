#pragma once

#include "report/tuning.hpp"
#include "support/terminal.hpp"

#include <unistd.h>

// The formats that a table is written in and read from. docs/reports.md describes them.
namespace flagcost::report {

std::string to_text(const Table& table, const TerminalStyle& style);
std::string to_markdown(const Table& table);
std::string to_csv(const Table& table);
std::string samples_to_csv(const Table& table);
std::string to_json(const Table& table);
std::string to_html(const Table& table);
std::string to_svg(const Table& table);
std::string to_pts(const Table& table);

// Reads the Phoronix Test Suite's composite.xml, with a column and a result set for each System.
// Unless flagcost wrote the file, the cells get their slowdowns only from combine(). Throws Error
// with the file, the line and the cause.
Table read_pts(const fs::path& file);

struct Writer {
  std::string (*write)(const Table&) = nullptr;
  bool warns_on_stderr = false; // a warning has no place in the output, or would be missed
  std::string (*write_samples)(const Table&) = nullptr; // what --samples prints, if it applies
};

// Every output format, under the name that --format takes.
inline const std::map<std::string, Writer> formats{
    {"table", {[](const Table& table) { return to_text(table, style_for(STDOUT_FILENO)); }}},
    {"markdown", {to_markdown}},
    {"csv", {.write = to_csv, .warns_on_stderr = true, .write_samples = samples_to_csv}},
    {"json", {to_json}},
    {"html", {to_html}},
    {"sh", {steps_of}},
    {"svg", {.write = to_svg, .warns_on_stderr = true}},
    {"pts", {to_pts}}};

} // namespace flagcost::report
