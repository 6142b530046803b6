#include "base/support/interrupt.hpp"
#include "cli/commands/commands.hpp"

#include <csignal>

int main(int argc, char** argv) {
  using namespace flagcost;
  // With a handler, a write past the limit on file sizes fails with an error that can be reported.
  // Unlike SIG_IGN, a handler does not pass on to the programs that flagcost starts.
  std::signal(SIGXFSZ, [](int /*number*/) {});
  try {
    return cli::dispatch({argv + 1, argv + argc});
  } catch (const Interrupted&) {
    return cli::exit_interrupted;
  } catch (const std::exception& error) {
    std::fputs(("flagcost: " + printable(error.what()) + "\n").c_str(), stderr);
    return cli::exit_bad_input;
  }
}
