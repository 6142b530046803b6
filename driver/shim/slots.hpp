#pragma once

#include "shim/configuration.hpp"
#include "support/file_lock.hpp"

namespace flagcost::shim {

// Sleeps in the kernel until the lock is free, so that waiting costs no CPU time.
Descriptor wait_for_lock(const fs::path& path);

// The right to run one compiler; nothing if their number is not limited. Its holder must not wait
// for another shim.
std::optional<FileLock> take_slot(const Configuration& configuration);

} // namespace flagcost::shim
