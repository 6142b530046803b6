#include "measure/breakage/fault.hpp"

#include "audit/binary/code_map.hpp"
#include "audit/binary/debug/line_table.hpp"
#include "base/support/pattern.hpp"
#include "measure/breakage/checks.hpp"

#include <set>

namespace flagcost::breakage {
namespace {

// A program or library of the build, with its lines.
struct OwnCode {
  binary::CodeMap code;
  binary::LineTable lines;

  OwnCode(const fs::path& file, const SourceTree& files)
      : code(file), lines(code.binary(), {files.tree, files.source}) {}

  // clang gives no line to the call that a smashed canary leads to. It follows the function's
  // return, so this takes the line of that.
  std::vector<binary::SourceLine> frames_of_canary(binary::Address address) {
    const auto* const routine = code.routine_at(address);
    const auto& frames = lines.find_with_line(address, routine ? routine->address : address).frames;
    return {frames.end() - (frames.empty() ? 0 : 1), frames.end()};
  }

  // Returns the address of a call of this function of another file.
  std::optional<binary::Address> call_of(std::string_view symbol) const {
    for (const auto* routine : code.own_routines()) {
      if (const auto* call = find_by(routine->branches, symbol, &binary::CodeMap::Branch::name)) {
        return call->address;
      }
    }
    return std::nullopt;
  }
};

// The C library's own calls on the way to the signal tell nothing.
bool only_raises_signal(const StackFrame& frame) {
  static const Strings functions{"",
                                 "abort",
                                 "gsignal",
                                 "raise",
                                 "pthread_kill",
                                 "__fortify_fail",
                                 "__chk_fail",
                                 "__libc_fatal",
                                 "_dl_catch_error",
                                 "_dl_catch_exception"};
  return frame.line == 0 && contains(functions, frame.function);
}

// Keeps a few calls on each side of the place. Beyond a smashed canary, the stack may be
// overwritten.
void shorten_stack(Cause& cause) {
  constexpr std::ptrdiff_t most_inside = 2;
  const std::ptrdiff_t most_outside = cause.check == Check::canary ? 1 : 4;
  auto& stack = cause.stack;
  std::erase_if(stack, only_raises_signal);
  const auto is_same_header_function = [](const StackFrame& one, const StackFrame& other) {
    return one.file.starts_with('/') && one.file == other.file && one.function == other.function;
  };
  stack.erase(std::ranges::unique(stack, is_same_header_function).begin(), stack.end());
  const auto main = std::ranges::find(stack, "main", &StackFrame::function);
  stack.erase(main == stack.end() ? main : main + 1, stack.end());
  const auto found = std::ranges::find(stack, cause.place);
  const auto place = found == stack.end() ? stack.begin() : found;
  stack = {place - std::min(most_inside, place - stack.begin()),
           place + std::min(most_outside, stack.end() - place)};
}

class FaultReader {
public:
  FaultReader(const SourceTree& files, const Strings& flags) : _files(files), _flags(flags) {}

  bool is_own(const Incident& incident) const {
    return _files.holds(incident.library.file) ||
           std::ranges::any_of(incident.stack,
                               [&](auto& call) { return _files.holds(call.file); }) ||
           (incident.kind == Incident::Kind::hang);
  }

  Fault read(const Incident& incident) {
    Cause cause;
    OwnCode* const library = code_of(incident.library);
    // A symbol that is missing at start-up has no stack of the project. So its use stands first.
    if (const auto call = library && incident.kind == Incident::Kind::unbound_symbol
                              ? library->call_of(incident.symbol)
                              : std::nullopt) {
      add_frames(cause, {incident.library.file, incident.library.copy, "", *call});
    } else {
      std::ranges::for_each(incident.stack, [&](auto& address) { add_frames(cause, address); });
    }
    name_check(cause, incident, _flags, library && library->code.binary().refuses_dlopen);
    cause.text = _files.without_folder(cause.text);
    cause.is_approximate = cause.place.line > 0;
    cause.command =
        incident.commands.empty() ? "" : trim(_files.without_folder(incident.commands.front()));
    shorten_stack(cause);
    return {cause, incident.process, incident.commands};
  }

private:
  // Returns null for any other file, and for one that cannot be read, such as one for 32 bits.
  OwnCode* code_of(const StackAddress& address) {
    if (!_files.holds(address.file)) {
      return nullptr;
    }
    const fs::path file = fs::exists(address.copy) ? address.copy : address.file;
    const auto [entry, is_new] = _code.try_emplace(file);
    try {
      entry->second = is_new ? std::make_unique<OwnCode>(file, _files) : std::move(entry->second);
    } catch (const Error&) {
      return nullptr;
    }
    return entry->second.get();
  }

  void add_frames(Cause& cause, const StackAddress& address) {
    OwnCode* const own = code_of(address);
    std::vector<binary::SourceLine> frames;
    if (own) {
      const bool checks_canary =
          !cause.stack.empty() && cause.stack.back().function == "__stack_chk_fail";
      frames = checks_canary ? own->frames_of_canary(address.address)
                             : own->lines.find(address.address).frames;
    }
    if (frames.empty()) {
      cause.stack.push_back(
          {short_function_name(address.symbol), fs::path(address.file).filename()});
    }
    // The line of a caller must not pass for that of code without lines.
    if (frames.empty() && own && cause.place.file.empty() &&
        !cause.stack.back().function.starts_with('_') &&
        !cause.stack.back().function.starts_with("std::")) {
      cause.place = cause.stack.back();
    }
    for (const binary::SourceLine& frame : frames) {
      const std::string function =
          short_function_name(frame.function.empty() ? address.symbol : frame.function);
      cause.stack.push_back({function, _files.name_of(frame.file), frame.line});
      if (cause.place.file.empty() && _files.holds(frame.file)) {
        _files.set_place(cause, frame.file, frame.line, function);
      }
    }
  }

  const SourceTree& _files;
  const Strings& _flags;
  std::map<fs::path, std::unique_ptr<OwnCode>> _code;
};

} // namespace

std::vector<Fault> faults_of(const std::vector<Incident>& incidents, const SourceTree& files,
                             const Strings& flags) {
  FaultReader reader(files, flags);
  std::vector<Fault> faults;
  for (const Incident& incident : incidents) {
    if (reader.is_own(incident)) {
      faults.push_back(reader.read(incident));
    }
  }
  return faults;
}

std::vector<Fault> added_faults(const std::vector<Fault>& own,
                                const std::vector<Fault>& of_baseline) {
  std::set<int> processes;
  return filtered(own, [&](const Fault& fault) {
    return std::ranges::none_of(of_baseline, std::bind_front(&Fault::is_like, &fault)) &&
           processes.insert(fault.process).second;
  });
}

const Fault& most_telling(const std::vector<Fault>& faults) {
  const auto last_first = std::views::reverse(faults);
  const auto check = std::ranges::find_if(
      last_first, [](const Fault& one) { return one.cause.check != Check::crash; });
  return check == last_first.end() ? faults.front() : *check;
}

Cause with_exact_place(const Cause& first, Cause exact) {
  // Where traps are kept apart, they no longer tell which check they belong to.
  if (contains(exact.text, "trapped under") && !contains(first.text, "trapped under")) {
    exact.text = first.text;
  }
  exact.is_approximate = false;
  return exact;
}

std::string short_function_name(std::string_view symbol) {
  static const Pattern operator_name(R"(^operator(\(\)|\[\]|[-+*/%^&|~!=<>,]+| \w+))");
  const std::string whole = replace_all(binary::plain_name(symbol.substr(0, symbol.find('@'))),
                                        "(anonymous namespace)::", "");
  std::string name;
  int depth = 0;
  for (std::string_view rest = whole; !rest.empty(); rest.remove_prefix(1)) {
    if (const auto spelt = depth == 0 ? operator_name.find(rest, 0) : std::nullopt) {
      return name.append(*spelt);
    }
    if (contains("<([", rest.substr(0, 1))) {
      ++depth;
    } else if (contains(">)]", rest.substr(0, 1))) {
      --depth;
    } else if (depth == 0 && rest.front() == ' ' && !contains(rest, "(")) {
      break; // const follows
    } else if (depth == 0 && rest.front() == ' ') {
      name.clear(); // that was the type of the result
    } else if (depth == 0) {
      name += rest.front();
    }
  }
  return name;
}

} // namespace flagcost::breakage
