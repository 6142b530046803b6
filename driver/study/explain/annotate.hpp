#pragma once

// Adds lines of source and advice to an explanation.

#include "study/explain/check_sites.hpp"

namespace flagcost::explain {

// A compiler gives line 0 to code that comes from several lines. This returns the frames of the
// nearest instruction that has a line, going backwards from the given one.
const std::vector<binary::SourceLine>& frames_with_line(CodeAddress instruction);

// Under any other mitigation, the time at a call is that of the code around it, and would remain
// if the call were direct.
bool hardens_indirect_calls(const BuildPair& builds);

// An indirect branch or a call through the PLT always has a result, if only its line. Any other
// instruction has one only if it belongs to a switch or to inline assembly.
std::optional<Construct> locate(CodeAddress instruction, const SourceIndex& index);

// Like `locate`, but prefers what tells why the compiler left the instruction unprotected: an
// attribute, or an assembly file. It always has a result.
Construct locate_unprotected(CodeAddress instruction, const SourceIndex& index);

// Says how to make a costly construct in this function cheaper, if the evidence supports anything.
std::optional<std::string> advise(const Construct& construct, const std::string& function,
                                  BuildPair& builds, SourceIndex& index);

// Gives each ranked function the constructs at which its time was added, with advice.
void annotate_costs(Explanation& explanation, const Profiles& profiles, BuildPair& builds,
                    const CheckFlags& checks, SourceIndex& index);

// Lists the functions with the most indirect branches, and their constructs. This takes the place
// of the ranking where sampling is forbidden.
void annotate_branches(Explanation& explanation, ComparedBuild& build, SourceIndex& index);

// Lists the constructs behind the sites that the audit finds unprotected.
void annotate_unprotected(Explanation& explanation, ComparedBuild& build, SourceIndex& index);

} // namespace flagcost::explain
