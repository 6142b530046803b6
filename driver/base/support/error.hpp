#pragma once

#include <fmt/core.h>

#include <stdexcept>
#include <utility>

namespace flagcost {

// A problem that the user can mend. The message gives the place, the cause and the remedy.
class Error : public std::runtime_error {
public:
  using std::runtime_error::runtime_error;
};

// The disk has no room left. That is no fault of the build or run that was under way, so it is not
// recorded as their failure and they can be tried again.
class DiskFull : public Error {
public:
  using Error::Error;
};

template <typename... Args>
[[noreturn]] void fail(fmt::format_string<Args...> format, Args&&... args) {
  throw Error(fmt::format(format, std::forward<Args>(args)...));
}

// Calls `work`, and puts a place, such as an option or a line of a file, before any Error's
// message.
template <typename Work>
auto with_place(std::string_view place, const Work& work) {
  try {
    return work();
  } catch (const Error& error) {
    fail("{}: {}", place, error.what());
  }
}

} // namespace flagcost
