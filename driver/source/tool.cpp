#include "source/tool.hpp"

#include "support/environment.hpp"
#include "support/error.hpp"
#include "support/error_excerpt.hpp"

#include <algorithm>

namespace flagcost::source {
namespace {

// git follows the cause with advice, and bsdtar with a line that only says that there was one.
std::string cause_in(const std::string& messages) {
  Strings all = lines(messages);
  std::erase_if(all, [](const std::string& line) { return contains(line, "Error exit delayed"); });
  const auto first = std::ranges::find_if(all, [](const std::string& line) {
    return line.starts_with("fatal: ") || line.starts_with("ssh: ") || line.starts_with("curl: ");
  });
  return error_excerpt(first == all.end() ? join(all, "\n") : *first);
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
