#pragma once

#include "audit/policy/releases.hpp"
#include "output/document/document.hpp"

// The formats of `audit` and `diff`.
namespace flagcost::output {

using namespace policy;

inline const Strings audit_formats{"table", "json", "sarif", "markdown", "html"};

// Both take the format that the request names.
std::unique_ptr<BatchWriter> audit_writer(const Batch& batch, const Print& print);
void write_diff(const DiffReport& report, const Print& print);

// The single formats, among which the two functions above choose.
std::unique_ptr<BatchWriter> terminal_writer(const Batch& batch, const Print& print);
std::unique_ptr<BatchWriter> json_writer(const Batch& batch, const Print& print);
std::unique_ptr<BatchWriter> sarif_writer(const Batch& batch, const Print& print);
std::string diff_to_json(const DiffReport& report);
void write_sarif(const DiffReport& report, const Print& print);

// What several of the reports share.
// Says which mitigations the files have in full, in part and not at all.
List conclusion_of(const Batch& batch);
std::vector<Section> glance_sections(const Batch& batch);
std::vector<Section> closure_sections(const Batch& batch);
Section gap_section(const std::vector<Gap>& gaps, bool is_gated);
// Such as "flagcost 1.0.0, 2027-03-01T09:30:00Z, scope program".
std::string byline_of(std::string_view date, audit::Scope scope);

} // namespace flagcost::output
