#pragma once

#include "output/studies/phrases.hpp"

// What reports say about the libraries that were rebuilt, and about the code that was not.
namespace flagcost::output {

// Lists the files of all the build's rebuilt libraries that its run loaded.
Strings rebuilt_files(const BuildRecord& build);
// The same for all columns of a workload, of which some may have the program alone.
Strings rebuilt_files(const Subtable& subtable);

// The build's coverage without that of its rebuilt libraries.
inline const std::vector<Finding>& coverage_of_program(const BuildRecord& build) {
  return build.rebuilt_libraries.empty() ? build.coverage : build.program_coverage;
}

// Describes each rebuilt library of the table once, with its files and its source.
Strings describe_rebuilt_libraries(const Table& table);

// Gives the coverage of the program and of each rebuilt library, names the other libraries that
// only some columns load, and says how much of the time lay in code that was not rebuilt, if that
// is enough to matter.
Strings notes_on_libraries(const BuildRecord& build, const Subtable& subtable);

// The libraries that were not rebuilt, without those that have all that the variant promises.
Strings unhardened_libraries(const BuildRecord& build);

// A library that every column loads and none has rebuilt.
struct OtherLibrary {
  std::string name;
  std::string mitigations; // those that are promised, as in "has relro; lacks retpoline"
};

std::vector<OtherLibrary> other_libraries_of(const Table& table);

} // namespace flagcost::output
