#include "base/support/progress.hpp"

#include "base/support/environment.hpp"
#include "base/support/quantity.hpp"
#include "base/support/terminal.hpp"

#include <unistd.h>

#include <cstdio>
#include <functional>

namespace flagcost {

Progress::Progress(Lines lines)
    : _lines(lines),
      _terminal(isatty(STDERR_FILENO) != 0 && environment_variable("TERM") != "dumb") {}

Progress::~Progress() {
  _repeater = {};
  erase_status();
}

void Progress::erase_status() {
  if (std::exchange(_status_shown, false)) {
    std::fputs("\r\x1b[K", stderr);
  }
}

void Progress::warn(std::string_view text) {
  if (_lines == Lines::stay) {
    say("warning: " + std::string(text));
  }
}

void Progress::say(std::string_view text) {
  if (_lines == Lines::pass) {
    status(text);
    return;
  }
  const std::lock_guard lock(_mutex);
  erase_status();
  _status.clear();
  const std::string line =
      _terminal ? hanging("", text, style_for(STDERR_FILENO).width) : printable(text) + '\n';
  std::fputs(line.c_str(), stderr);
}

void Progress::status(std::string_view text) {
  const std::lock_guard lock(_mutex);
  _status = text;
  _status_age = {};
  if (_clock.seconds() >= _next_status) {
    print_status(text);
  }
  if (!_repeater.joinable()) {
    _repeater = std::jthread(std::bind_front(&Progress::repeat_status, this));
  }
}

// It wakes seldom, since it may get the core on which runs are measured.
void Progress::repeat_status(const std::stop_token& stop) {
  const std::chrono::seconds pause(_terminal ? 3 : 15);
  std::condition_variable_any never;
  std::unique_lock lock(_mutex);
  while (!never.wait_for(lock, stop, pause, [&] { return stop.stop_requested(); })) {
    if (!_status.empty() && _status_age.seconds() > (_terminal ? 2 : 20) &&
        _clock.seconds() >= _next_status) {
      print_status(fmt::format("{} ({} ago)", _status, format_duration(_status_age.seconds())));
    }
  }
}

void Progress::print_status(std::string_view text) {
  _next_status = _clock.seconds() + (_terminal ? 0.25 : 10);
  erase_status();
  const std::string line = printable(text);
  if (_terminal && !trim(line).empty()) {
    std::fputs(wrap(line, style_for(STDERR_FILENO).width - 1).front().c_str(), stderr);
    _status_shown = true;
  } else {
    std::fputs((line + '\n').c_str(), stderr);
  }
}

} // namespace flagcost
