#pragma once

#include "base/support/terminal.hpp"
#include "output/studies/phrases.hpp"

#include <unistd.h>

// The formats that a study is written in. docs/formats.md describes them.
namespace flagcost::output {

std::string to_text(const Table& table, const TerminalStyle& style);
std::string to_brief(const Table& table);
std::string to_markdown(const Table& table);
std::string to_html(const Table& table);
std::string to_csv(const Table& table);
std::string samples_to_csv(const Table& table);
std::string to_json(const Table& table);
std::string to_svg(const Table& table);
std::string to_pts(const Table& table);

// Returns in full the warnings and notes from which reports for posting take out advice.
Strings advice_on(const Table& table);

// Returns the script that builds a tuning's confirmed winner. Throws Error if there is none.
std::string steps_of(const Table& table);

// Returns the patches of a tuning's exemptions. Throws Error if there are none.
std::string patches_of(const Table& table);

// What `flagcost explain` prints.
std::string to_text(const Explanation& explanation, const TerminalStyle& style);
std::string explanation_to_json(const Explanation& explanation);

struct Writer {
  std::string (*write)(const Table&) = nullptr;
  bool warns_on_stderr = false; // a warning has no place in the output, or would be missed
  bool is_posted = false;       // it is for other people, and so gives no advice
  bool omits_reasons = false;   // it names only the status of a failed cell
  std::string (*write_samples)(const Table&) = nullptr; // what --samples prints, if it applies
};

// Every output format, under the name that --format takes.
inline const std::map<std::string, Writer> formats{
    {"table", {[](const Table& table) { return to_text(table, style_for(STDOUT_FILENO)); }}},
    {"brief", {.write = to_brief, .is_posted = true, .omits_reasons = true}},
    {"markdown", {.write = to_markdown, .is_posted = true}},
    {"csv", {.write = to_csv, .warns_on_stderr = true, .write_samples = samples_to_csv}},
    {"json", {to_json}},
    {"html", {.write = to_html, .is_posted = true}},
    {"sh", {steps_of}},
    {"patch", {patches_of}},
    {"svg", {.write = to_svg, .warns_on_stderr = true, .is_posted = true}},
    {"pts", {.write = to_pts, .is_posted = true}}};

} // namespace flagcost::output
