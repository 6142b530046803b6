#pragma once

#include "base/model/results.hpp"

// Converts the records that the result file keeps as JSON. A field that a document lacks gets its
// default, and a field that this version does not know is ignored. Reading throws Error.
namespace flagcost {

// The format that this program writes. docs/formats.md describes it.
constexpr int result_format = 4;

// `Record` is Study, BuildRecord or Explanation.
template <typename Record>
std::string to_document(const Record& record);

// `format` is that of the file that the document comes from.
Study read_study(const std::string& document, int format);
BuildRecord read_build(const std::string& document);
Explanation read_explanation(const std::string& document);

// Lists how two studies differ, in words such as "machine/smt was on and is now off". What may
// change when a study is resumed is left out.
Strings study_differences(const Study& stored, const Study& current);

} // namespace flagcost
