#pragma once

#include "output/document/document.hpp"
#include "output/document/json.hpp"
#include "output/studies/phrases.hpp"

// What the report of a study and that of its tests both say of failures.
namespace flagcost::output {

// Failures that have the same parts and the same cause.
struct BreakageGroup {
  Strings tests;
  Breakage first;

  // Writes "a and b fail under fortify-3", without the part if that is the whole variant. `unnamed`
  // stands for a failure that is not of a test.
  std::string headline(const std::string& variant, std::string_view unnamed = "the build") const;
};

std::vector<BreakageGroup> grouped(const std::vector<Breakage>& failures);

// Gives the text of the line, and the stack.
std::string source_and_stack(const Cause& cause);

// Names a column, with the workload if the table has several.
std::string cell_label(const Table& table, const Subtable& subtable, std::size_t column);

// Has each failure that is a variant's, and each run that was stopped.
Section breakage_section(const Table& table, Medium medium);

Json json_of_cause(const Cause& cause);
Json json_of_failure(const Breakage& failure);

} // namespace flagcost::output
