#pragma once

#include "store/results.hpp"

// The records that the result file keeps as JSON. Reading throws Error.
namespace flagcost {

std::string to_document(const StudyRecord& study);
std::string to_document(const BuildRecord& build);
std::string to_document(const Explanation& explanation);
void from_document(const std::string& text, StudyRecord& study);
void from_document(const std::string& text, BuildRecord& build);
void from_document(const std::string& text, Explanation& explanation);

// What differs, as "machine/smt was on and is now off", but for what may change on --resume.
Strings study_differences(const StudyRecord& stored, const StudyRecord& current);

} // namespace flagcost
