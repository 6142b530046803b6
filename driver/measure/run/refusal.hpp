#pragma once

#include "measure/run/context.hpp"
#include "measure/run/executor.hpp"

// A build whose runs would not start alike gets no number.
namespace flagcost::run {

// If the attempt's traces show that, gives it a failure which names a file and the cure. `kept`
// ends the message.
void refuse_if_runs_differ(const Context& context, Attempt& attempt, const std::string& kept);

// If the same command is given again, its first run finds what the refused one has left. That may
// look like any other input. So a refusal stands, with its reason, until that file changes.
std::optional<std::string> standing_refusal(const Context& context);

// Says in the attempt's failure why the run did not find files of its build, if `uses` shows that.
// A run that __FILE__ has led nowhere fails in any case, since it may have done other work.
void explain_missing_files(const Context& context, const FileUses& uses, Attempt& attempt);

} // namespace flagcost::run
