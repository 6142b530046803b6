#pragma once

// The steps that --rebuild adds before a study's workloads are built.

#include "study/steps/steps.hpp"

namespace flagcost::study {

// A library that one or more workloads are to run on.
struct ChosenLibrary {
  Library library;
  bool is_named = false;           // the user named it, so no cell may go without it
  std::set<std::string> workloads; // by name
  std::optional<source::Snapshot> source;
  std::string why_no_source;
  std::map<std::string, std::shared_ptr<const libraries::BuiltLibrary>> builds; // by variant
};

using ChosenLibraries = std::map<std::string, ChosenLibrary>; // by name

// Finds the libraries that --rebuild means, and obtains their sources. To learn what a run loads,
// it builds each workload under its baseline and runs it once.
ChosenLibraries choose_libraries(const Plan& plan, std::vector<PreparedWorkload>& workloads,
                                 const build::Builder& builder, const build::Cache& cache,
                                 unsigned jobs, Progress& progress);

// Obtains the source of a library, or notes why there is none.
void obtain_source(ChosenLibrary& chosen, const build::Cache& cache, Progress& progress);

// Builds each library that has its source under each supported variant that rebuilds libraries.
void build_libraries(const Plan& plan, ChosenLibraries& libraries, const fs::path& cache,
                     unsigned jobs, Progress& progress);

// Gives each workload its libraries under each variant.
void assemble_library_sets(const Plan& plan, const ChosenLibraries& libraries,
                           std::vector<PreparedWorkload>& workloads, Progress& progress);

// Lists the supported variants that rebuild libraries.
std::vector<Variant> rebuilding_variants(const Plan& plan);

} // namespace flagcost::study
