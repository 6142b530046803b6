#pragma once

#include <chrono>
#include <condition_variable>
#include <cstdint>
#include <mutex>
#include <string>
#include <thread>

namespace flagcost {

class Stopwatch {
public:
  double seconds() const {
    return std::chrono::duration<double>(std::chrono::steady_clock::now() - _start).count();
  }

private:
  std::chrono::steady_clock::time_point _start = std::chrono::steady_clock::now();
};

// Tells the user on standard error what is going on. Safe to use from several threads.
class Progress {
public:
  // What becomes of the lines that `say` gets. Work that is one small step of a longer task shows
  // them only as its status, and gives no warnings.
  enum class Lines : std::uint8_t { stay, pass };

  explicit Progress(Lines lines = Lines::stay);
  Progress(const Progress&) = delete;
  Progress& operator=(const Progress&) = delete;
  ~Progress();

  // Prints a line that stays on the screen.
  void say(std::string_view text);
  void warn(std::string_view text);
  // On a terminal, prints a line that the next one replaces. In a log, prints at most one such
  // line every ten seconds. While no other line comes, it is repeated with its age.
  void status(std::string_view text);

private:
  void erase_status();
  void print_status(std::string_view text);
  void repeat_status(const std::stop_token& stop);

  std::mutex _mutex;
  Lines _lines;
  bool _terminal;
  bool _status_shown = false;
  Stopwatch _clock;
  double _next_status = 0;
  std::string _status; // the latest, unless a line has been said since
  Stopwatch _status_age;
  std::jthread _repeater;
};

} // namespace flagcost
