#include "measure/lockstep.hpp"

#include <deque>

namespace flagcost::measure {

std::vector<Outcome> take_turns(const std::vector<Member>& members) {
  constexpr double turn_microseconds = 2000;
  std::deque<Process> processes;
  std::deque<std::size_t> queue;
  for (const auto& member : members) {
    Command command = member.command;
    command.start_paused = true;
    queue.push_back(processes.size());
    processes.emplace_back(command);
  }

  // The last one left is paused like the others, so that it pays for its turns like the others.
  std::vector<Outcome> outcomes(members.size());
  for (; !queue.empty(); queue.pop_front()) {
    const std::size_t next = queue.front();
    const std::chrono::microseconds turn(
        static_cast<long>(turn_microseconds * members[next].relative_length));
    processes[next].resume();
    if (const auto outcome = processes[next].wait_for(turn)) {
      outcomes[next] = *outcome;
    } else {
      processes[next].pause();
      queue.push_back(next);
    }
  }
  return outcomes;
}

} // namespace flagcost::measure
