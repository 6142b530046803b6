#include "cli/cli.hpp"

int main(int argc, char** argv) {
  return flagcost::cli::run_program({argv + 1, argv + argc});
}
