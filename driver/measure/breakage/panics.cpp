#include "measure/breakage/panics.hpp"

#include "base/support/pattern.hpp"

namespace flagcost::breakage {
namespace {

// rustc names a file from the top of its workspace, which may lie anywhere in the tree.
fs::path source_file_for(const fs::path& name, const SourceTree& files) {
  std::error_code absent;
  for (const fs::path& folder : {files.source, files.tree}) {
    if (const fs::path file = (folder / name).lexically_normal(); fs::exists(file, absent)) {
      return file;
    }
  }
  const auto found =
      filtered(name.is_absolute() ? std::vector<fs::path>() : files_below(files.tree),
               [&](const fs::path& file) { return file.native().ends_with("/" + name.native()); });
  return found.size() == 1 ? found.front() : name;
}

} // namespace

std::vector<Fault> panics_in(std::string_view printed, const SourceTree& files) {
  // Before Rust 1.73, the message stood before the place, and not on the next line.
  static const Pattern panic(
      R"(^thread '(.*?)'(?: \(\d+\))? panicked at (?:'(.*)', )?(.+?):(\d{1,9}):\d+:?$)");
  static const Pattern heading(R"(^---- (.+) stdout ----$)");
  constexpr std::size_t longest = 300;
  constexpr std::size_t most_panics = 1000;
  std::vector<Fault> faults;
  std::map<std::string, fs::path> sources;
  std::string test;
  while (!printed.empty() && faults.size() < most_panics) {
    const std::string_view line = take_line(printed).substr(0, 4 * longest);
    test = line.starts_with("test result: ") ? "" : heading.find(line, 1).value_or(test);
    const auto thread = line.starts_with("thread '") ? panic.find(line, 1) : std::nullopt;
    if (!thread) {
      continue;
    }
    const std::string_view older_message = panic.find(line, 2).value_or("");
    const std::string_view message = older_message.empty() ? take_line(printed) : older_message;
    Cause cause{.check = Check::panic,
                .text = "panicked: " + files.without_folder(trim(message).substr(0, longest))};
    const std::string name(*panic.find(line, 3));
    if (!sources.contains(name)) {
      sources[name] = source_file_for(name, files);
    }
    files.set_place(cause, sources.at(name),
                    static_cast<unsigned>(parse_number(*panic.find(line, 4)).value_or(0)));
    // Each counts as a process of its own, with a number that no real one has.
    faults.push_back({cause,
                      -1 - static_cast<int>(faults.size()),
                      {(test.empty() ? std::string(*thread) : test) + " "}});
  }
  return faults;
}

} // namespace flagcost::breakage
