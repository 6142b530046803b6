#pragma once

#include "audit/policy/batch.hpp"

namespace flagcost::policy {

// The order and the names are those of SARIF's levels.
enum class Level : std::uint8_t { note, warning, error };

constexpr auto enum_names(Level /*type*/) {
  return std::array{"note", "warning", "error"};
}

// What an auditor must look at: one mitigation in one file.
struct Alert {
  std::string path;
  std::string name;
  std::string mitigation; // empty if the file could not be audited
  Level level = Level::error;
  std::string state;           // such as "partial 7/9"
  std::string reason;          // what is wrong, and the remedy
  std::vector<Site> functions; // one site of each
  std::string excuse;          // why it passes the gate, if it does
  std::string package;
};

// Under a gate, these are the file's failed and excused checks. Otherwise each partial mitigation
// is a warning, and each absent one a note.
std::vector<Alert> alerts_of(const JudgedFile& file, const Enforcer& enforcer);

// `flags` are those that give each mitigation. One is named where the reason has none.
Alert alert_of(const diff::Change& change, const diff::Difference& difference,
               const recipe::Implications& flags);

// Lists at most this many functions, as in "parse (src/a.c:40), main and 3 more".
std::string function_list(const std::vector<Site>& functions, std::size_t most);

} // namespace flagcost::policy
