#pragma once

#include "support/files.hpp"
#include "support/text.hpp"

#include <cstdint>
#include <map>

namespace flagcost {

// What a measurement depends on, by name. Each of the kernel's vulnerability reports is a fact
// whose name starts with `vulnerability_prefix`.
using Facts = std::map<std::string, std::string>;
constexpr std::string_view vulnerability_prefix = "vulnerability ";

// `root` holds proc/, sys/ and etc/.
Facts host_facts(const fs::path& root = "/");

// The words of a kernel's command line that bear on mitigations.
Strings mitigation_parameters(const std::string& command_line);

// The CPUs that this process may run on.
std::vector<int> usable_cpus();
std::int64_t available_memory_kib();
std::string host_name();

// The value of a variable, or empty.
std::string environment_variable(const std::string& name);

// Every program that a shell could mean by this name, first choice first, as absolute paths.
std::vector<fs::path> find_programs(const std::string& name);

} // namespace flagcost
