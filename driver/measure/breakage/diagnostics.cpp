#include "measure/breakage/diagnostics.hpp"

#include "base/support/pattern.hpp"
#include "measure/run/colours.hpp"
#include "measure/verify/checks.hpp"

namespace flagcost::breakage {
namespace {

struct FileLine {
  fs::path file;
  unsigned line = 0;
};

// Reads "FILE:LINE". A linker names the file as the debug information does, from the top of the
// build.
std::optional<FileLine> file_line_in(std::string_view text, const shim::Messages& call,
                                     const SourceTree& files) {
  static const Pattern place(R"(^(?:\S*\bld\b\S*: )?(.+?):(\d{1,9})(?::\d+)?$)");
  const auto name = place.find(text, 1);
  if (!name) {
    return std::nullopt;
  }
  FileLine found{*name,
                 static_cast<unsigned>(parse_number(place.find(text, 2).value_or("")).value_or(0))};
  for (const fs::path& folder : {call.directory, files.tree, files.source}) {
    std::error_code absent;
    if (const fs::path file = fs::canonical(folder / *name, absent); !absent) {
      found.file = file;
      break;
    }
  }
  return found;
}

// Temporary files have other names in every build.
std::string without_temporary_files(std::string text) {
  static const Pattern temporary(R"(/[^\s:'`]*(/cc\w{6}|-[0-9a-f]{6})(\.\w+)*\.[os]\b)");
  while (const auto found = temporary.find(text, 0)) {
    text.replace(static_cast<std::size_t>(found->data() - text.data()), found->size(), "an object");
  }
  return text;
}

// Under -Werror, gcc writes -Werror=NAME and clang -Werror,-WNAME.
std::string warning_option(std::string_view in_brackets) {
  return replace_all(split(in_brackets, ',').back(), "-Werror=", "-W");
}

void add_diagnostics(const shim::Messages& call, const SourceTree& files, Diagnostics& all) {
  static const Pattern message(
      R"(^(\S.*?): (?:((?i)warning)|(?i:error|fatal error)|(?=undefined reference|multiple definition)))"
      R"((?:: )?(?<= )(.+?)(?: \[(-[^\]]+)\])?$)");
  static const Pattern inlined(R"(^ +inlined from .* at (.+:\d+)[,:]$)");
  constexpr std::size_t longest = 1000;
  std::optional<FileLine> caller; // the innermost in the project, for the next message
  for (const std::string& whole : lines(run::without_colours(call.text))) {
    const std::string line = whole.substr(0, whole.size() > 50 * longest ? longest : whole.size());
    if (const auto outer = file_line_in(inlined.find(line, 1).value_or(""), call, files);
        outer && !caller && files.holds(outer->file)) {
      caller = outer;
    }
    const auto text = message.find(line, 3);
    // The compiler's own word that the linker has failed tells nothing.
    if (!text || text->starts_with("ld returned") || text->starts_with("linker command failed")) {
      continue;
    }
    auto place = file_line_in(message.find(line, 1).value_or(""), call, files);
    place = caller && !(place && files.holds(place->file)) ? caller : place;
    caller.reset();
    const bool is_warning = !message.find(line, 2).value_or("").empty();
    if (is_warning || call.has_failed) {
      (is_warning ? all.warnings : all.errors)
          .push_back({warning_option(message.find(line, 4).value_or("")),
                      place ? without_temporary_files(files.name_of(place->file)) : "",
                      place ? place->line : 0,
                      without_temporary_files(files.without_folder(*text)).substr(0, longest)});
    }
  }
}

} // namespace

Diagnostics diagnostics_in(const std::vector<shim::Messages>& messages, const SourceTree& files) {
  Diagnostics all;
  for (const shim::Messages& call : messages) {
    if (!verify::is_compiler_check(call.directory / "") &&
        std::ranges::none_of(call.sources, verify::is_compiler_check)) {
      add_diagnostics(call, files, all);
    }
  }
  return all;
}

std::vector<Diagnostic> added_diagnostics(const std::vector<Diagnostic>& own,
                                          const std::vector<Diagnostic>& of_baseline) {
  // A flag may change the words of a warning, as FORTIFY does the names of functions.
  const auto key_of = [](const Diagnostic& one) {
    return std::tuple(one.file, one.line,
                      one.option.empty() || one.line == 0 ? one.text : one.option);
  };
  std::set<std::tuple<std::string, unsigned, std::string>> seen;
  std::ranges::transform(of_baseline, std::inserter(seen, seen.end()), key_of);
  return filtered(own, [&](const Diagnostic& one) { return seen.insert(key_of(one)).second; });
}

Cause cause_of(const Diagnostic& error, const SourceTree& files) {
  Cause cause{.text = error.option.empty() ? error.text
                                           : fmt::format("{} [{}]", error.text, error.option)};
  if (error.line > 0) {
    const fs::path file = files.source / error.file;
    files.set_place(cause, fs::exists(file) ? file : files.tree / error.file, error.line);
  }
  return cause;
}

} // namespace flagcost::breakage
