#pragma once

#include "model/facts.hpp"
#include "support/files.hpp"
#include "support/text.hpp"

#include <cstdint>
#include <map>

namespace flagcost {

// Describes the processor, the kernel and the system from proc/, sys/ and etc/ below `root`.
Facts host_facts(const fs::path& root = "/");

// The words of a kernel's command line that bear on mitigations.
Strings mitigation_parameters(const std::string& command_line);

// The CPUs that this process may run on.
std::vector<int> usable_cpus();
std::int64_t available_memory_kib();
std::string host_name();

} // namespace flagcost
