#pragma once

#include "results/compare/table.hpp"

// Decides where the columns of several files stand in one table, and which is compared with which.
namespace flagcost::compare {

// One column of one file's table.
struct FileColumn {
  const Table* table = nullptr;
  std::size_t column = 0;
  std::size_t set_index = 0; // the index of its result set among those of all files

  const Variant& variant() const { return table->study.variants[column]; }
  const ResultSet& result_set() const { return table->result_set_of(column); }
  bool is_compared_with(const FileColumn& other) const {
    return table == other.table && variant().baseline == other.variant().name;
  }
};

// One column of the combined table.
struct ColumnPlan {
  std::string machine;
  std::string label;   // the label without the machine, or the file's name if it has no label
  std::string variant; // is empty for an imported column
  std::string title;
  std::string baseline;           // the name of the column that it is compared with
  std::vector<FileColumn> inputs; // there are several if the label was repeated

  std::string name() const { return machine.empty() ? title : machine + ": " + title; }
};

// `sets` holds the result sets of all the tables, in order. Each machine's baseline is its first
// column, or the one that `baseline` names. Throws Error if that names no column.
std::vector<ColumnPlan> plan_columns(const std::vector<Table>& tables,
                                     const std::vector<ResultSet>& sets,
                                     const std::string& baseline);

} // namespace flagcost::compare
