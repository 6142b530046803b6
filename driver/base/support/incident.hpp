#pragma once

#include "base/support/files.hpp"
#include "base/support/lists.hpp"

// The log in which the tracer tells how processes went wrong. It holds only what was seen.
namespace flagcost {

// One call on a stack.
struct StackAddress {
  std::string file;          // the program or library, as the process mapped it
  std::string copy;          // that file as it was then, should the command replace it afterwards
  std::string symbol;        // of the function, if the file has one
  std::uint64_t address = 0; // within the instruction, as the file itself counts
};

struct Incident {
  enum class Kind : std::uint8_t {
    signal,          // one that ends a process unless it is handled
    refused_library, // dlopen has mapped an own library, and gives it up again
    unbound_symbol,  // the loader ends the process, as it cannot bind a symbol
    hang,            // the tracer has ended the process
  };

  Kind kind = Kind::signal;
  int signal = 0;
  int process = 0;
  std::vector<StackAddress> stack; // the innermost call first
  // The bytes on both sides of the start of the instruction that the thread was at.
  std::string code_before;
  std::string code;
  std::string last_words; // what the thread wrote to standard error just before
  StackAddress library;   // the one that was refused, or that lacks a symbol
  std::string symbol;     // the one that it lacks, if any
  Strings commands;       // the command lines of the process and of its ancestors
  // If the process writes to the tracer's own standard output: how much that held then, and what
  // was still waiting in the process's buffer.
  std::uint64_t printed_bytes = 0;
  std::string unflushed;
};

// The tracer writes these files beside its log of files.
inline fs::path incidents_beside(const fs::path& log) {
  return log.parent_path() / "incidents";
}
// This one holds the age in seconds that the oldest of the own processes has reached.
inline fs::path longest_life_beside(const fs::path& log) {
  return log.parent_path() / "longest-life";
}

void append_incident(const fs::path& file, const Incident& incident);
std::vector<Incident> read_incidents(const fs::path& file);

} // namespace flagcost
