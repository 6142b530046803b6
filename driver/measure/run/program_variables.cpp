#include "measure/run/program_variables.hpp"

#include "base/support/environment.hpp"
#include "base/support/installation.hpp"
#include "base/support/variables_protocol.hpp"

#include <fcntl.h>
#include <unistd.h>

#include <mutex>

namespace flagcost::run {
namespace {

// LD_PRELOAD cannot hold a path with a space or a colon. Such a library is reached through a
// descriptor of this process: that of its folder if possible, so that it keeps its name.
std::string for_preloading(const fs::path& library) {
  const auto is_plain = [](const fs::path& path) {
    return path.native().find_first_of(" :") == std::string::npos;
  };
  if (is_plain(library)) {
    return library;
  }
  static std::mutex mutex;
  static std::map<fs::path, Descriptor> held;
  const std::scoped_lock lock(mutex);
  const bool keeps_name = is_plain(library.filename());
  const fs::path place = keeps_name ? library.parent_path() : library;
  Descriptor& descriptor = held[place];
  if (!descriptor) {
    descriptor = Descriptor(open(place.c_str(), O_PATH | O_CLOEXEC));
  }
  const fs::path link = fmt::format("/proc/{}/fd/{}", getpid(), descriptor.get());
  return keeps_name ? link / library.filename() : link;
}

// Returns a line for each variable, with the values that a run in this tree needs.
std::string lines_for(const Strings& variables, const fs::path& tree) {
  std::string text;
  for (const std::string& variable : variables) {
    text +=
        name_of_variable(variable) != preload_variable
            ? replace_all(variable, "$BUILD", tree.string())
            : fmt::format("{}={}", preload_variable,
                          join(transformed(preloaded_in(tree, variables), for_preloading), ":"));
    text += '\n';
  }
  return text;
}

} // namespace

Strings preloaded_in(const fs::path& tree, const Strings& settings) {
  return transformed(preloaded_by(settings), [&](const std::string& library) {
    return replace_all(library, "$BUILD", tree.string());
  });
}

void preload_helper(Command& command, std::string_view library) {
  const std::string name(preload_variable);
  auto& list = command.environment.try_emplace(name, environment_variable(name)).first->second;
  list = list.value_or("") + " " + for_preloading(helper_program(std::string(library)));
}

void ProgramVariables::give_to(Command& command, const fs::path& tree) const {
  namespace protocol = program_variables;
  std::size_t most = 0;
  std::size_t longest = 0;
  for (const Strings& variables : of_columns) {
    most = std::max(most, variables.size());
    longest = std::max(longest, lines_for(variables, tree).size());
  }
  if (most == 0) {
    return;
  }
  // Fillers also take the places of LD_PRELOAD, and of the variables that the variant's replace.
  const std::size_t lines = most + 1;
  std::string values = lines_for(own, tree) + std::string(lines - own.size(), '\n');
  values.resize(longest + (lines + 1) * (protocol::least_filler_size + 1), '.');
  Strings programs = transformed(hosts, &fs::path::native);
  programs.push_back(tree);
  command.environment[protocol::values_variable] = values;
  command.environment[protocol::programs_variable] = join(programs, "\n");
  preload_helper(command, protocol::library);
}

} // namespace flagcost::run
