#include "base/support/environment.hpp"
#include "build/source/fetch.hpp"

namespace flagcost::source {
namespace {

// git, ssh and curl follow the line that gives the cause with lines of advice.
std::string cause_in(const std::string& messages) {
  for (const auto& line : lines(messages)) {
    if (line.starts_with("fatal: ") || line.starts_with("ssh: ") || line.starts_with("curl: ")) {
      return error_excerpt(line);
    }
  }
  return error_excerpt(messages);
}

} // namespace

std::string run_tool(const Command& command, std::string_view package, std::string_view task) {
  const std::string& program = command.arguments.front();
  if (find_programs(program).empty()) {
    fail("cannot {} without {}; install it with: sudo apt-get install {}", task, program, package);
  }
  const Captured result = capture(command);
  if (result.outcome.ending != Ending::exited || (!result.ok() && trim(result.err).empty())) {
    fail("cannot {}: {} {}", task, program, describe(result.outcome));
  }
  if (!result.ok()) {
    fail("cannot {}: {}", task, cause_in(result.err));
  }
  return result.out;
}

} // namespace flagcost::source
