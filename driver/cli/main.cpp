#include "cli/commands.hpp"
#include "support/interrupt.hpp"

int main(int argc, char** argv) {
  using namespace flagcost;
  try {
    return cli::dispatch({argv + 1, argv + argc});
  } catch (const Interrupted&) {
    return cli::exit_interrupted;
  } catch (const std::exception& error) {
    std::fputs(("flagcost: " + printable(error.what()) + "\n").c_str(), stderr);
    return cli::exit_bad_input;
  }
}
