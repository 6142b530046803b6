#pragma once

#include "base/support/incident.hpp"
#include "measure/breakage/source_tree.hpp"

namespace flagcost::breakage {

// An incident, with its check and its lines in the source.
struct Fault {
  Cause cause;
  int process = 0;
  Strings commands; // of the process and of its ancestors

  // Whether the same thing went wrong in another build, whose lines may have been merged.
  bool is_like(const Fault& other) const {
    return cause.check == other.cause.check && cause.place.function == other.cause.place.function &&
           cause.place.file == other.cause.place.file && cause.text == other.cause.text &&
           (cause.check != Check::panic || cause.place.line == other.cause.place.line);
  }
};

// Leaves out the incidents of other programs than the build's. `flags` are those of the build.
std::vector<Fault> faults_of(const std::vector<Incident>& incidents, const SourceTree& files,
                             const Strings& flags);

// Returns the first of each process, among those that the baseline does not have too. A test may
// crash on purpose, and a handler may answer one signal with another.
std::vector<Fault> added_faults(const std::vector<Fault>& own,
                                const std::vector<Fault>& of_baseline);

// Picks the last check, since a test went on after the earlier ones. A crash says less, as it may
// only follow from another. There must be a fault.
const Fault& most_telling(const std::vector<Fault>& faults);

// Joins a cause with the same one from a build that has the flags for exact lines.
Cause with_exact_place(const Cause& first, Cause exact);

// Takes a symbol to a name like std::vector::operator[], without types.
std::string short_function_name(std::string_view symbol);

} // namespace flagcost::breakage
