#pragma once

#include "report/table.hpp"

// Where the columns of several files stand in one table, and which is compared with which.
namespace flagcost::report {

// One column of one file's table.
struct Series {
  const Table* table = nullptr;
  std::size_t column = 0;
  std::size_t origin = 0; // among those of all files

  const Variant& variant() const { return table->study.variants[column]; }
  const Origin& own_origin() const {
    return table->origins[table->columns[column].origins.front()];
  }
  bool is_compared_with(const Series& other) const {
    return table == other.table && variant().baseline == other.variant().name;
  }
};

struct Placement {
  std::string group;
  std::string setting; // the label, or what stands for it
  std::string variant; // empty if imported
  std::string title;
  std::string baseline;       // the name of the placement that it is compared with
  std::vector<Series> series; // several if the label was repeated

  std::string name() const { return group.empty() ? title : group + ": " + title; }
};

// Each group's baseline is its first column, or the one that `baseline` names. Throws Error if that
// names none.
std::vector<Placement> arrange(const std::vector<Table>& tables, const std::string& baseline);

// "AMD EPYC 7763" from a fact such as "AMD EPYC 7763 64-Core Processor (family 25, ...)".
std::string short_cpu_name(const std::string& cpu);

} // namespace flagcost::report
