#pragma once

#include <map>
#include <string>

namespace flagcost {

// The properties of a machine that a measurement depends on, by name. Each of the kernel's
// vulnerability reports is a fact whose name starts with `vulnerability_prefix`.
using Facts = std::map<std::string, std::string>;
constexpr std::string_view vulnerability_prefix = "vulnerability ";

} // namespace flagcost
