#pragma once

#include "output/document/document.hpp"
#include "output/document/json.hpp"
#include "output/studies/phrases.hpp"

// What `flagcost tune --exempt` has found. Each function gives nothing for other results.
namespace flagcost::output {

Section exemption_section(const Table& table, Medium medium);
std::string conclusion_on_exemptions(const Table& table);
Json json_of_exemptions(const Table& table);

} // namespace flagcost::output
