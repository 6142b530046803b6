#include "output/studies/breakage.hpp"

#include "output/document/local_paths.hpp"
#include "results/compare/ordered_map.hpp"

namespace flagcost::output {
namespace {

// A stack that several variants share is shown once.
void add_breakage_blocks(std::vector<Block>& blocks, Strings& shown, const std::string& label,
                         const std::string& variant, const std::vector<Breakage>& failures,
                         std::string_view unnamed) {
  for (const BreakageGroup& group : grouped(failures)) {
    const Cause& cause = group.first.cause;
    const std::string details = source_and_stack(cause);
    const bool is_new = !contains(shown, details);
    blocks.emplace_back(Paragraph{fmt::format("{}: {}: {}", label, group.headline(variant, unnamed),
                                              is_new ? cause.text : cause.summary()),
                                  Tone::bad});
    blocks.emplace_back(Code{is_new ? details : "", "text"});
    shown.push_back(details);
  }
}

} // namespace

std::string BreakageGroup::headline(const std::string& variant, std::string_view unnamed) const {
  constexpr std::size_t most_named = 8;
  return fmt::format("{} {}{}",
                     first.test.empty() ? std::string(unnamed) : some_of(tests, most_named),
                     tests.size() == 1 ? "fails" : "fail",
                     first.parts.empty() || first.parts == Strings{variant}
                         ? ""
                         : " under " + join(first.parts, " with "));
}

std::vector<BreakageGroup> grouped(const std::vector<Breakage>& failures) {
  OrderedMap<std::string, BreakageGroup> groups;
  for (const Breakage& failure : failures) {
    BreakageGroup& group = groups[fmt::format("{} {} {}", failure.test.empty(),
                                              join(failure.parts, " "), failure.cause.summary())];
    group.first = group.tests.empty() ? failure : group.first;
    group.tests.push_back(failure.test);
  }
  return transformed(groups, [](const auto& entry) { return entry.second; });
}

std::string source_and_stack(const Cause& cause) {
  Strings text;
  if (!cause.source.empty()) {
    text.push_back(fmt::format("{}: {}", cause.where(), cause.source));
  } else if (!cause.place.file.empty()) {
    text.push_back(cause.place.line > 0 ? cause.where()
                                        : cause.place.file + " does not tell the line");
  }
  if (cause.place.file.empty() && !cause.command.empty()) {
    text.push_back("No code of the project is on the stack of: " +
                   without_local_paths(cause.command).substr(0, 200));
  }
  for (const StackFrame& frame : cause.stack) {
    // A system header is known by its name.
    const std::string file =
        frame.file.starts_with('/') ? fs::path(frame.file).filename().string() : frame.file;
    text.push_back(fmt::format("  {} {} ({}{})", frame == cause.place ? '>' : ' ',
                               frame.function.empty() ? "?" : frame.function, file,
                               frame.line > 0 ? fmt::format(":{}", frame.line) : ""));
  }
  if (cause.check == Check::canary && cause.place.line > 0) {
    text.emplace_back("The canary is checked there. An array of that function overflowed earlier.");
  }
  return join(text, "\n");
}

std::string cell_label(const Table& table, const Subtable& subtable, std::size_t column) {
  const std::string& variant = table.study.variants[column].name;
  return table.subtables.size() == 1 ? variant
                                     : fmt::format("{}, {}", subtable.workload.name, variant);
}

Section breakage_section(const Table& table, Medium /*medium*/) {
  Section section{"breakage", "What breaks"};
  Strings shown;
  for (const Subtable& subtable : table.subtables) {
    for (std::size_t column = 0; column < subtable.builds.size(); ++column) {
      const BuildRecord& record = subtable.builds[column].record;
      const std::string label = cell_label(table, subtable, column);
      if (record.status == Status::test_failed || record.status == Status::build_failed) {
        add_breakage_blocks(section.blocks, shown, label, record.variant, record.tests.failures,
                            "the build");
      }
      add_breakage_blocks(section.blocks, shown, label, record.variant, record.failed_runs,
                          "the run");
    }
  }
  return section;
}

Json json_of_cause(const Cause& cause) {
  const auto line_or_null = [](unsigned line) { return line > 0 ? Json(line) : Json(); };
  return {{"cause", cause.text},
          {"check", cause.check == Check::none ? Json() : Json(name_of(cause.check))},
          {"file", text_or_null(cause.place.file)},
          {"line", line_or_null(cause.place.line)},
          {"approximate", cause.is_approximate},
          {"function", text_or_null(cause.place.function)},
          {"source", text_or_null(cause.source)},
          {"process", text_or_null(cause.command)},
          {"stack", transformed(cause.stack, [&](const StackFrame& frame) {
             return Json{{"function", text_or_null(frame.function)},
                         {"file", frame.file},
                         {"line", line_or_null(frame.line)}};
           })}};
}

Json json_of_failure(const Breakage& failure) {
  Json json{{"test", text_or_null(failure.test)}, {"parts", failure.parts}};
  json.update(json_of_cause(failure.cause));
  return json;
}

} // namespace flagcost::output
