#include "base/support/progress.hpp"

#include "base/support/environment.hpp"
#include "base/support/terminal.hpp"

#include <unistd.h>

#include <cstdio>

namespace flagcost {

Progress::Progress(Lines lines)
    : _lines(lines),
      _terminal(isatty(STDERR_FILENO) != 0 && environment_variable("TERM") != "dumb") {}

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
  const std::string line =
      _terminal ? hanging("", text, style_for(STDERR_FILENO).width) : printable(text) + '\n';
  std::fputs(line.c_str(), stderr);
}

void Progress::status(std::string_view text) {
  const std::lock_guard lock(_mutex);
  if (_clock.seconds() < _next_status) {
    return;
  }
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
