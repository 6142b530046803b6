#pragma once

namespace flagcost::launcher {

// Kills and reaps every descendant of this process, which must be a subreaper. That includes those
// that left the process group or the session. Returns how many had to be killed.
int end_descendants();

} // namespace flagcost::launcher
