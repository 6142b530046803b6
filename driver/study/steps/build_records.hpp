#pragma once

#include "base/support/progress.hpp"
#include "results/store/result_file.hpp"

namespace flagcost::study {

// Stores what is learnt about the builds of one workload. In a resumed study, it decides what stays
// of the records that the file has already.
class BuildRecords {
public:
  BuildRecords(ResultFile& file, std::string workload, Progress& progress);

  BuildRecord of(const std::string& variant) const {
    return _file.results().build(_workload, variant);
  }
  void change(const std::string& variant, const std::function<void(BuildRecord&)>& edit);
  void add_note(const std::string& variant, const std::string& note);
  void add_failure(const std::string& variant, const Failure& failure);
  // The first failure of a row stays.
  void add_row_failure(const std::string& variant, const std::string& row, const Failure& failure);
  // Stores the verifier's record. Returns a failure instead if new runs would not compare with the
  // stored ones.
  std::optional<Failure> add_verified(BuildRecord record);

private:
  ResultFile& _file;
  std::string _workload;
  Progress& _progress;
  Strings _measured_before; // the variants that had their numbers before the study was resumed
};

} // namespace flagcost::study
