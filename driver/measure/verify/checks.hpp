#pragma once

#include "measure/verify/verifier.hpp"

// The individual checks that the verifier makes.
namespace flagcost::verify {

// Audits the programs that the run used, and returns a record with the coverage of `mitigations`
// and the code's size, hashes and libraries. Throws Error if a program cannot be audited.
BuildRecord audit_build(const Evidence& evidence, const Strings& mitigations);

// Returns the libraries that the watched run loaded from elsewhere, by the names that programs ask
// for.
std::map<std::string, fs::path> outside_libraries_of(const Evidence& evidence);

// Returns what the audit finds of each mitigation in the code that the used programs have of Rust's
// standard library. That is nothing if it cannot tell that code from their own.
std::vector<Finding> coverage_of_rust_library(const Evidence& evidence);

// Returns what the audit finds of each of these mitigations in the files together.
std::vector<Finding> coverage_in(const std::vector<fs::path>& files, const Strings& mitigations);

// Lists the mitigations that were found, as in "pie" and "fortify (in part)".
Strings present_in(const std::vector<Finding>& coverages);

// Audits the rebuilt libraries that the run loaded, and adds them to the record of the program.
// Returns a reason, with the remedy, if the run did not use them or they lack the flags.
std::optional<std::string> add_rebuilt_libraries(const Evidence& evidence, BuildRecord& record);

// Adds up the findings for one mitigation, and keeps as many sites as a result file stores.
Finding sum_of(std::vector<Finding> findings);

// Whether one of the files is this library. The file libz.so.1.3 is the library libz.so.1.
bool provides(const std::vector<fs::path>& files, const std::string& library);

// Whether a build system compiled this file only to test the compiler. It may then use another one.
bool is_compiler_check(const fs::path& source);

// Whether the shim saw the C compiler compile anything besides a build system's tests of it.
bool compiled_anything(const build::Build& build);

// The same for rustc: returns its calls.
std::vector<shim::RustCall> crates_of(const build::Build& build);

// Whether the flags differ from the baseline's, but for C only in what the linker gets.
bool adds_only_linker_flags(const Flags& flags, const Flags& baseline);

// Names a used program that has code from a compiler that the shim did not see, and that compiler.
std::optional<std::string> describe_foreign_code(const Evidence& evidence);

// Lists the used programs that no command of the shim wrote, under their own name or another, and
// stripped or not.
std::vector<fs::path> programs_without_flags(const Evidence& evidence);

// Leaves out the programs for other processors, such as firmware, that the run reads as data.
Evidence without_other_targets(Evidence evidence);

// Lists the object files that the shim did not compile, among those that lie in the tree, are
// members of its archives, or were linked. Those without code for the used programs' processor do
// not count.
Strings objects_without_flags(const Evidence& evidence);

// Returns a reason, with the remedy, if the run did not use this build's programs or used another
// copy of one. `other_libraries` are those that the used programs load from outside the build.
std::optional<std::string> why_build_unused(const Evidence& evidence,
                                            const Strings& other_libraries);

// Returns a reason, with the remedy, if the measured programs did not get the variant's variables,
// or made no use of a library that those preload.
std::optional<std::string> why_variables_missed(const Evidence& evidence);

// Describes the user's files that the run names and reads. Whoever repeats the study needs them.
Strings describe_inputs(const Evidence& evidence);

// Returns a reason, with the remedy, if the run or the linker got a file that may be another
// build's.
std::optional<std::string> why_builds_are_mixed(const Evidence& evidence);

BuildFiles files_asked_for(const Evidence& evidence);

// Whether the runs of two builds would find the same in every file that either has asked for.
bool have_same_files(const BuildFiles& one, const BuildFiles& other);

// The programs and rebuilt libraries that the run used.
diff::Release release_of(const Evidence& evidence);

// Names a mitigation that `flagcost diff` finds lost since the other build, and where.
std::optional<std::string> describe_loss(const diff::Release& other, const diff::Release& own,
                                         const diff::Demands& demands);

// Says what a prebuilt variant loses and gains against its baseline, as `flagcost diff` would.
std::string describe_changes(const diff::Release& baseline, const Evidence& evidence);

// Names the parts of the variant that rustc has no flags for, and the crates that go without them.
std::optional<std::string> describe_rust_left_out(const Evidence& evidence);

// Names the code of the build that the variant's flags may not have reached.
Strings notes_on_unflagged_code(const Evidence& evidence);

// Returns what a reader must know to understand the numbers of an audited build. `baseline` is the
// audit of its baseline, or null if it is one.
Strings notes_on_build(const Evidence& evidence, const BuildRecord& record,
                       const BuildRecord* baseline, const Facts& machine);

} // namespace flagcost::verify
