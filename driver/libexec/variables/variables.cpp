// A library that is preloaded into the shell and the tools of a run. When one of them starts a
// measured program, that program gets the variant's variables, and goes without this library.
//
// A shell calls execve after vfork, so nothing here takes memory from the heap.

#include "base/support/variables_protocol.hpp"

#include <alloca.h>
#include <dlfcn.h>
#include <fcntl.h>
#include <spawn.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <climits>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <span>

namespace flagcost::program_variables {
namespace {

using Text = std::string_view;
using Path = std::array<char, PATH_MAX>;

// These are read at the start, since a tool such as `env -i` clears its environment.
Text programs;
Text values;

[[gnu::constructor]] void read_settings() {
  if (std::getenv(programs_variable) && std::getenv(values_variable)) {
    programs = strdup(std::getenv(programs_variable));
    values = strdup(std::getenv(values_variable));
  }
}

// Takes the text up to the first separator, and drops that. Unlike substr, it needs no C++ library.
Text take(Text& text, Text separators) {
  const Text first(text.begin(), std::ranges::find_first_of(text, separators));
  text.remove_prefix(std::min(first.size() + 1, text.size()));
  return first;
}

Text name_of(Text variable) {
  return take(variable, "=");
}

// Whether the file is one of the programs, or a script that one of them interprets.
bool is_measured(const char* file, bool may_be_script = true) {
  Path start{};
  const int descriptor = open(file, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
  const bool is_read = read(descriptor, start.data(), 256) > 0;
  close(descriptor);
  Path real{};
  if (Text line = start.data(); line.starts_with("#!")) {
    line.remove_prefix(std::min(line.find_first_not_of("#! \t"), line.size()));
    std::ranges::copy(take(line, " \t\n"), real.begin());
    return may_be_script && is_measured(real.data(), false);
  }
  if (!is_read || !Text(start.data()).starts_with("\177ELF") || !realpath(file, real.data())) {
    return false;
  }
  for (Text rest = programs; !rest.empty();) {
    const Text place = take(rest, "\n");
    if (Text(real.data()).starts_with(place) &&
        (real[place.size()] == '/' || real[place.size()] == '\0')) {
      return true;
    }
  }
  return false;
}

// The same for a name that is looked up in PATH.
bool is_measured_on_path(const char* name) {
  if (std::strchr(name, '/')) {
    return is_measured(name);
  }
  const char* path = std::getenv("PATH");
  for (Text rest = path ? path : "/bin:/usr/bin"; !rest.empty();) {
    const Text folder = take(rest, ":");
    Path file{};
    std::snprintf(file.data(), file.size(), "%.*s%s%s", static_cast<int>(folder.size()),
                  folder.data(), folder.empty() ? "" : "/", name);
    if (access(file.data(), X_OK) == 0) {
      return is_measured(file.data());
    }
  }
  return false;
}

// Writes a new environment into memory that the caller has.
class EnvironmentWriter {
public:
  EnvironmentWriter(std::span<char*> entries, std::span<char> bytes)
      : _entries(entries), _bytes(bytes) {}

  void write(std::span<char* const> inherited) {
    for (const Text entry : inherited) {
      const Text name = name_of(entry);
      if (value_in_variant(name).empty() && name != "LD_PRELOAD") {
        start_entry();
        add(entry);
      }
    }
    for (Text rest = values; !rest.empty();) {
      if (const Text line = take(rest, "\n"); line != name_of(line)) {
        add_variable(name_of(line), inherited);
      }
    }
    if (value_in_variant("LD_PRELOAD").empty()) {
      add_variable("LD_PRELOAD", inherited);
    }
    fill_up();
  }

private:
  // The value has its = before it, so that an empty one differs from none.
  static Text value_in(Text entry, Text name) {
    return name_of(entry) == name ? Text(entry.begin() + name.size(), entry.end()) : "";
  }

  static Text value_in_variant(Text name) {
    for (Text rest = values; !rest.empty();) {
      if (const Text value = value_in(take(rest, "\n"), name); !value.empty()) {
        return value;
      }
    }
    return "";
  }

  void start_entry() {
    _end += _count > 0 ? 1 : 0;
    _entries[_count++] = &_bytes[_end];
  }

  void add(Text text) {
    std::ranges::copy(text, &_bytes[_end]);
    _end += text.size();
  }

  // A list keeps the items that it had, but those of the variant win.
  void add_variable(Text name, std::span<char* const> inherited) {
    std::array<Text, 2> lists{value_in_variant(name)};
    const ListRule rule = list_rule_for(name);
    if (rule == ListRule::no_list) {
      start_entry();
      add(name);
      add(lists[0]);
      return;
    }
    for (const Text entry : inherited) {
      lists[1] = lists[1].empty() ? value_in(entry, name) : lists[1];
    }
    if (rule == ListRule::last_wins) {
      std::swap(lists[0], lists[1]);
    }
    bool is_started = false;
    for (Text list : lists) {
      for (take(list, "="); !list.empty();) {
        const Text item = take(list, name == "LD_PRELOAD" ? ": " : ":");
        if (item.empty() || item.ends_with(library)) {
          continue;
        }
        if (!is_started) {
          start_entry();
          add(name);
        }
        add(is_started ? ":" : "=");
        add(item);
        is_started = true;
      }
    }
  }

  // The last filler takes all the bytes that are left.
  void fill_up() {
    for (unsigned number = 0; _count < _entries.size(); ++number) {
      std::array<char, 16> suffix{};
      std::snprintf(suffix.data(), suffix.size(), "%03u=", number);
      start_entry();
      add(filler);
      add(suffix.data());
    }
    std::fill(&_bytes[_end], &_bytes.back(), '.');
  }

  std::span<char*> _entries;
  std::span<char> _bytes; // they start as zeros
  std::size_t _count = 0;
  std::size_t _end = 0;
};

// Calls `start` with the environment for a program.
template <typename Start>
int with_environment(bool is_for_measured, char* const* environment, const Start& start) {
  if (!is_for_measured) {
    return start(environment);
  }
  std::size_t count = 0;
  std::size_t size = values.size();
  for (; environment && environment[count]; ++count) {
    size += std::strlen(environment[count]) + 1;
  }
  const std::size_t all = count + static_cast<std::size_t>(std::ranges::count(values, '\n'));
  auto** entries = static_cast<char**>(alloca((all + 1) * sizeof(char*)));
  auto* bytes = static_cast<char*>(std::memset(alloca(size), 0, size));
  entries[all] = nullptr;
  EnvironmentWriter({entries, all}, {bytes, size}).write({environment, count});
  return start(entries);
}

template <typename Function>
Function* next_definition(Function* /*own*/, const char* name) {
  return reinterpret_cast<Function*>(dlsym(RTLD_NEXT, name));
}

auto* const real_execve = next_definition(execve, "execve");
auto* const real_execvpe = next_definition(execvpe, "execvpe");
auto* const real_spawn = next_definition(posix_spawn, "posix_spawn");
auto* const real_spawnp = next_definition(posix_spawnp, "posix_spawnp");

} // namespace
} // namespace flagcost::program_variables

using namespace flagcost::program_variables;

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name): libc's names are reserved
extern "C" int execve(const char* file, char* const* arguments, char* const* environment) {
  return with_environment(is_measured(file), environment,
                          [&](char* const* own) { return real_execve(file, arguments, own); });
}

extern "C" int execvpe(const char* name, char* const* arguments, char* const* environment) {
  return with_environment(is_measured_on_path(name), environment,
                          [&](char* const* own) { return real_execvpe(name, arguments, own); });
}

extern "C" int execv(const char* file, char* const* arguments) {
  return execve(file, arguments, environ);
}

extern "C" int execvp(const char* name, char* const* arguments) {
  return execvpe(name, arguments, environ);
}

extern "C" int posix_spawn(pid_t* child, const char* file,
                           const posix_spawn_file_actions_t* actions,
                           const posix_spawnattr_t* attributes, char* const* arguments,
                           char* const* environment) {
  return with_environment(is_measured(file), environment, [&](char* const* own) {
    return real_spawn(child, file, actions, attributes, arguments, own);
  });
}

extern "C" int posix_spawnp(pid_t* child, const char* name,
                            const posix_spawn_file_actions_t* actions,
                            const posix_spawnattr_t* attributes, char* const* arguments,
                            char* const* environment) {
  return with_environment(is_measured_on_path(name), environment, [&](char* const* own) {
    return real_spawnp(child, name, actions, attributes, arguments, own);
  });
}
// NOLINTEND(readability-inconsistent-declaration-parameter-name)
