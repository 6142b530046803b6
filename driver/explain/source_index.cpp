#include "explain/source_index.hpp"

#include "shim/command_line.hpp"
#include "support/error_excerpt.hpp"
#include "support/installation.hpp"
#include "support/parallel.hpp"
#include "support/pattern.hpp"

#include <fmt/core.h>
#include <nlohmann/json.hpp>

namespace flagcost::explain {
namespace {

Range range_from(const nlohmann::json& json) {
  return {{json.at(1).get<unsigned>(), json.at(2).get<unsigned>()},
          {json.at(3).get<unsigned>(), json.at(4).get<unsigned>()}};
}

} // namespace

Strings options_for_parsing(const Strings& command) {
  // Clang stumbles over many of gcc's options, so only those that are known to matter are kept.
  static const Pattern matters(
      "^(-[IDUx]|-i(system|quote|dirafter|nclude|macros)|-std=|--sysroot|-stdlib=|-march=|-O|-Wp,-["
      "DU]|"
      "-(ansi|pthread|nostdinc|nostdinc\\+\\+|m32|m64)$|"
      "-f(no-)?(exceptions|rtti|PIC|pic|PIE|pie|(un)?signed-char|ms-extensions|gnu89-inline|"
      "builtin|"
      "freestanding|char8_t|short-enums|short-wchar|fast-math|sized-deallocation|aligned-new)$|"
      "-m(no-)?(mmx|sse[2-4]?|ssse3|sse4\\.[12]|avx2?|avx512(f|vl|bw|dq|cd|vnni|vbmi2?)|bmi2?|fma|"
      "f16c|v?aes|"
      "pclmul|vpclmulqdq|gfni|sha|popcnt|lzcnt|adx|crc32|rdrnd|rdseed)$)");
  Strings options;
  if (contains(fs::path(command.front()).filename().string(), "++")) {
    options.emplace_back("--driver-mode=g++");
  }
  const shim::CommandLine line({command.begin() + 1, command.end()});
  for (const auto& argument : line.arguments()) {
    if (argument.input == shim::InputKind::none && matters.find(argument.words.front(), 0)) {
      append(options, argument.words);
    }
  }
  return options;
}

SourceIndex::SourceIndex(const Subject& subject, unsigned jobs) : _subject(subject), _jobs(jobs) {
  for (const auto& invocation : subject.build.log) {
    for (const auto& source : invocation.sources) {
      std::error_code gone; // such as a configure script's test
      const fs::path file = fs::canonical(source, gone);
      if (!gone && !contains(Strings{".s", ".S", ".sx"}, file.extension().string()) &&
          !contains(file.string(), "/CMakeFiles/3.") &&
          !contains(file.string(), "/CMakeFiles/4.")) {
        _commands.emplace(file, &invocation);
      }
    }
  }
}

std::set<fs::path> SourceIndex::all_files() const {
  std::set<fs::path> files;
  for (const auto& [file, invocation] : _commands) {
    files.insert(file);
  }
  return files;
}

void SourceIndex::parse(const std::set<fs::path>& files) {
  // A file that was compiled in several ways is parsed in each.
  std::vector<std::pair<fs::path, Command>> tasks;
  for (const auto& file : files) {
    const auto [first, end] = _commands.equal_range(file);
    if (first == end || !_tried.insert(file).second) {
      continue;
    }
    for (auto one = first; one != end; ++one) {
      Strings arguments{helper_program("flagcost-constructs").string(), file.string()};
      append(arguments, options_for_parsing(one->second->arguments));
      if (tasks.empty() || tasks.back().second.arguments != arguments) {
        const fs::path& folder = one->second->directory;
        tasks.emplace_back(file,
                           Command{.arguments = arguments,
                                   .folder = fs::is_directory(folder) ? folder : file.parent_path(),
                                   .timeout_seconds = 600});
      }
    }
  }
  std::vector<Captured> outputs(tasks.size());
  parallel_for(tasks.size(), _jobs,
               [&](std::size_t index) { outputs[index] = capture(tasks[index].second); });
  std::set<fs::path> failed;
  for (std::size_t index = 0; index < tasks.size(); ++index) {
    if (const Captured& output = outputs[index]; output.ok()) {
      add(output.out);
    } else if (failed.insert(tasks[index].first).second) {
      const std::string cause = error_excerpt(output.err);
      _failures.push_back(
          fmt::format("{}: {}", _subject.short_name(tasks[index].first),
                      cause.empty() ? "the parser " + describe(output.outcome) : cause));
    }
  }
}

void SourceIndex::add(const std::string& json) {
  const auto found = nlohmann::json::parse(json);
  std::map<std::string, std::string> names;
  for (const auto& item : found.at("constructs")) {
    const auto [name, is_new] = names.try_emplace(item.at("range").at(0));
    if (is_new) {
      name->second = _subject.short_name(fs::weakly_canonical(name->first));
    }
    _constructs[name->second].insert({name->second, range_from(item.at("range")), item.at("kind"),
                                      item.at("detail"), item.at("key"),
                                      range_from(item.at("function")), item.at("system")});
  }
  for (const auto& [holder, values] : found.at("pointers").items()) {
    _given[holder].merge(values.get<std::set<std::string>>());
  }
}

const std::set<Construct>& SourceIndex::in(const std::string& file) const {
  static const std::set<Construct> none;
  const auto found = _constructs.find(file);
  return found == _constructs.end() ? none : found->second;
}

std::string SourceIndex::only_target(const std::string& holder, bool& is_local) const {
  constexpr std::string_view function = "function ";
  Strings reached{holder};
  Strings targets;
  is_local = true;
  for (std::size_t next = 0; next < reached.size(); ++next) {
    const std::string item = reached[next];
    if (item == "unknown") {
      return "";
    }
    if (item.starts_with(function)) {
      targets.push_back(lines(item.substr(function.size())).front());
      continue;
    }
    is_local = is_local && item.starts_with("local ");
    if (const auto found = _given.find(item); found != _given.end()) {
      append_new(reached, {found->second.begin(), found->second.end()});
    }
  }
  return targets.size() == 1 ? targets.front() : "";
}

} // namespace flagcost::explain
