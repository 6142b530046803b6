#include "output/studies/breakage.hpp"

#include "results/compare/ordered_map.hpp"

namespace flagcost::output {
namespace {

void add_breakage_blocks(std::vector<Block>& blocks, const std::string& label,
                         const std::vector<Breakage>& failures, std::string_view unnamed) {
  for (const BreakageGroup& group : grouped(failures)) {
    const Cause& cause = group.first.cause;
    blocks.emplace_back(Paragraph{
        fmt::format("{}: {}: {}", label, group.headline(unnamed), cause.text), Tone::bad});
    blocks.emplace_back(Code{source_and_stack(cause), "text"});
  }
}

} // namespace

std::string BreakageGroup::headline(std::string_view unnamed) const {
  constexpr std::size_t most_named = 8;
  return fmt::format("{} {}{}",
                     first.test.empty() ? std::string(unnamed) : some_of(tests, most_named),
                     tests.size() == 1 ? "fails" : "fail",
                     first.parts.empty() ? "" : " under " + join(first.parts, " with "));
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
  for (const Subtable& subtable : table.subtables) {
    for (std::size_t column = 0; column < subtable.builds.size(); ++column) {
      const BuildRecord& record = subtable.builds[column].record;
      const std::string label = cell_label(table, subtable, column);
      if (record.status == Status::test_failed || record.status == Status::build_failed) {
        add_breakage_blocks(section.blocks, label, record.tests.failures, "the build");
      }
      add_breakage_blocks(section.blocks, label, record.failed_runs, "the run");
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
