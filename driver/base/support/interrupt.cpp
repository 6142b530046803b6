#include "base/support/interrupt.hpp"

#include "base/support/progress.hpp"

#include <atomic>
#include <cmath>
#include <csignal>

namespace flagcost {
namespace {

std::atomic<int> interrupt_seen = 0;
const Stopwatch since_start;
std::atomic<double> deadline = HUGE_VAL; // in seconds since the start

} // namespace

TimeLimit::TimeLimit(double seconds) {
  deadline = since_start.seconds() + seconds;
}

TimeLimit::~TimeLimit() {
  deadline = HUGE_VAL;
}

void catch_interrupts() {
  struct sigaction action{};
  action.sa_handler = [](int number) { interrupt_seen = number; };
  action.sa_flags = SA_RESTART;
  sigaction(SIGINT, &action, nullptr);
  sigaction(SIGTERM, &action, nullptr);
  struct sigaction hangup{};
  sigaction(SIGHUP, nullptr, &hangup);
  if (hangup.sa_handler != SIG_IGN) { // under nohup, SIGHUP stays ignored
    sigaction(SIGHUP, &action, nullptr);
  }
}

void throw_if_interrupted() {
  if (interrupt_seen != 0) {
    throw Interrupted();
  }
  if (since_start.seconds() > deadline) {
    throw OutOfTime();
  }
}

int take_interrupt() {
  return interrupt_seen.exchange(0);
}

} // namespace flagcost
