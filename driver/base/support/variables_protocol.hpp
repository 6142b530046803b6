#pragma once

#include <cstdint>
#include <string_view>

// How flagcost tells the library that it preloads into a run's shell and tools which programs are
// to get which variables.
namespace flagcost::program_variables {

// The name under which the library is preloaded.
constexpr std::string_view library = "flagcost-variables.so";

// Has a line for each program, or folder of programs.
constexpr const char* programs_variable = "FLAGCOST_PROGRAMS";
// Has a line for each variable. Lines without a = bring it to the same size, and the same number of
// lines, in all columns. A program's environment grows by just that many bytes and entries.
constexpr const char* values_variable = "FLAGCOST_VARIABLES";
// The entries that fill up a program's environment start like this. It gets at least one.
constexpr std::string_view filler = "FLAGCOST_FILL_";
constexpr std::size_t least_filler_size = filler.size() + sizeof "000=";

// For a variable that holds a list with colons, this tells which item counts if two disagree.
enum class ListRule : std::uint8_t { no_list, first_wins, last_wins };

constexpr ListRule list_rule_for(std::string_view name) {
  if (name == "LD_PRELOAD" || name == "LD_LIBRARY_PATH") {
    return ListRule::first_wins;
  }
  return name == "GLIBC_TUNABLES" ? ListRule::last_wins : ListRule::no_list;
}

} // namespace flagcost::program_variables
