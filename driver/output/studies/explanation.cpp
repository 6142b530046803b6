#include "base/support/quantity.hpp"
#include "output/document/json.hpp"
#include "output/studies/formats.hpp"
#include "output/studies/sections.hpp"

namespace flagcost::output {
namespace {

// Writes a line as a compiler's diagnostic does, so that an editor can jump to it.
std::string diagnostic(const AnnotatedLine& line, const std::string& tail,
                       const TerminalStyle& style) {
  const std::string column_part = line.column > 0 ? fmt::format(":{}", line.column) : "";
  const std::string place =
      line.line == 0 ? "(no line)" : fmt::format("{}:{}{}", line.file, line.line, column_part);
  const std::string kind(name_of(line.kind));
  std::string text =
      style.paint(printable(place) + ":", Tone::strong) + ' ' + style.paint(kind, Tone::doubt);
  const std::string rest =
      (line.detail.empty() ? "" : " " + line.detail) + describe_check(line.check) + tail;
  text +=
      display_width(place + kind + rest) + 2 <= style.width
          ? printable(rest) + '\n'
          : '\n' + hanging("    ", trim(rest.substr(1)), style.width); // less its space or comma
  if (!line.text.empty()) {
    const std::string code = replace_all(line.text, "\t", " ");
    const std::size_t indent = std::min(code.find_first_not_of(' '), code.size());
    const std::size_t column =
        std::clamp<std::size_t>(line.column, indent + 1, code.size() + 1) - 1;
    text += fmt::format(
        "{:>6} | {}\n{:>6} | {}{}\n", line.line, printable(code.substr(indent)), "",
        std::string(display_width(printable(code.substr(indent, column - indent))), ' '),
        style.paint("^", Tone::good));
  }
  return line.advice.empty() ? text : text + hanging("  advice: ", line.advice, style.width);
}

std::string ranking_table(const Explanation& explanation, const TerminalStyle& style) {
  std::string text = style.heading("  share    ±SE  baseline   variant  function (ms per run)");
  for (const auto& function : explanation.functions) {
    text += hanging(fmt::format("{:>7}{:>7}{:>10.2f}{:>10.2f}  ", format_share(function.share),
                                format_share(function.share_error),
                                function.baseline_seconds * 1000, function.variant_seconds * 1000),
                    function.name, style.width);
  }
  return text + '\n';
}

Json json_of(const std::vector<AnnotatedLine>& annotated, bool with_shares) {
  Json all = Json::array();
  for (const auto& line : annotated) {
    all.push_back(
        {{"file", line.file},
         {"line", line.line},
         {"column", line.column},
         {"kind", name_of(line.kind)},
         {"detail", line.detail},
         {"text", line.text},
         {"share", with_shares ? Json(line.share) : Json()},
         {"advice", text_or_null(line.advice)},
         {"flag", text_or_null(line.check.flag)},
         {"part", text_or_null(line.check.part)},
         {"variable", text_or_null(line.check.variable)},
         {"bytes", line.check.bytes > 0 ? Json(line.check.bytes) : Json()},
         {"unvectorised_loop",
          line.check.unvectorised_loop > 0 ? Json(line.check.unvectorised_loop) : Json()}});
  }
  return all;
}

} // namespace

std::string to_text(const Explanation& explanation, const TerminalStyle& style) {
  std::string text =
      style.heading(printable(explanation.workload + " under " + explanation.column()));
  text += explanation.sampled ? ranking_table(explanation, style)
                              : hanging("", explanation.summary, style.width) + '\n';
  for (const auto& function : explanation.functions) {
    text += function.sites.empty() ? "" : hanging("In ", function.name + ":", style.width);
    for (const auto& line : function.sites) {
      text += diagnostic(
          line, explanation.sampled ? fmt::format(" [{}]", format_share(line.share)) : "", style);
    }
    if (explanation.sampled && !function.sites.empty()) {
      text += fmt::format("on no line [{}]\n", format_share(function.unattributed()));
    }
    text += function.sites.empty() ? "" : "\n";
  }
  text += explanation.unprotected.empty() ? "" : style.heading("Unprotected sites");
  for (const auto& line : explanation.unprotected) {
    text += diagnostic(line, "", style) + (&line == &explanation.unprotected.back() ? "\n" : "");
  }
  if (explanation.files_parsed + explanation.files_failed.size() > 0) {
    text += fmt::format("{} with sites parsed, {} failed.\n",
                        counted(explanation.files_parsed, "file"), explanation.files_failed.size());
  }
  for (const auto& note : explanation.notes) {
    text += hanging("- ", note, style.width);
  }
  return explanation.sampled ? text + '\n' + hanging("", conclusion_of(explanation), style.width)
                             : text;
}

std::string explanation_to_json(const Explanation& explanation) {
  const auto if_sampled = [&](double number) {
    return explanation.sampled ? Json(number) : Json();
  };
  Json functions = Json::array();
  for (const auto& function : explanation.functions) {
    functions.push_back({{"name", function.name},
                         {"kind", name_of(function.kind)},
                         {"share", if_sampled(function.share)},
                         {"share_se", if_sampled(function.share_error)},
                         {"unattributed", if_sampled(function.unattributed())},
                         {"baseline_seconds", if_sampled(function.baseline_seconds)},
                         {"variant_seconds", if_sampled(function.variant_seconds)},
                         {"sites", json_of(function.sites, explanation.sampled)}});
  }
  const Json json{{"format", 1},
                  {"workload", explanation.workload},
                  {"variant", explanation.variant},
                  {"baseline", explanation.baseline},
                  {"sampled", explanation.sampled},
                  {"summary", explanation.summary},
                  {"baseline_seconds", if_sampled(explanation.baseline_seconds)},
                  {"variant_seconds", if_sampled(explanation.variant_seconds)},
                  {"functions", functions},
                  {"unprotected", json_of(explanation.unprotected, false)},
                  {"files_parsed", explanation.files_parsed},
                  {"files_failed", explanation.files_failed},
                  {"notes", explanation.notes}};
  return dumped(json, 2) + '\n';
}

} // namespace flagcost::output
