#include "output/studies/mail.hpp"

#include "base/support/terminal.hpp"
#include "output/document/local_paths.hpp"
#include "output/studies/core.hpp"

namespace flagcost::output {
namespace {

constexpr std::size_t mail_width = 72;

std::string in_ascii(std::string text) {
  for (const auto& [sign, spelling] : {std::pair{"±", "+/-"},
                                       {"×", "x"},
                                       {"–", "-"},
                                       {"…", "..."},
                                       {"µ", "u"},
                                       {"‘", "'"},
                                       {"’", "'"}}) {
    text = replace_all(text, sign, spelling);
  }
  return printable(text, [](char32_t code_point) { return code_point > '~'; });
}

} // namespace

std::string mail_paragraph(const std::string& text, std::string_view bullet) {
  const std::size_t width = mail_width - bullet.size();
  std::string result;
  for (const std::string& line : wrap(in_ascii(without_local_paths(text)), width)) {
    for (std::size_t at = 0; at < line.size(); at += width) {
      result += fmt::format("{:{}}{}\n", result.empty() ? bullet : "", bullet.size(),
                            line.substr(at, width));
    }
  }
  return result;
}

std::string describe_setup(const Table& table) {
  constexpr std::size_t most_named = 2;
  Strings compilers =
      transformed(table.study.variants, [](auto& one) { return one.tools.compiler; });
  Strings machines;
  for (const ResultSet& set : table.result_sets) {
    compilers.push_back(fact_or(set.facts, "compiler", ""));
    const std::string host = fact_or(set.facts, "virtualisation", "none");
    machines.push_back(
        join(distinct({fact_or(set.facts, "cpu", ""), host == "none" ? "" : host}), ", "));
  }
  const Strings parts{
      some_of(distinct(compilers), most_named), some_of(distinct(machines), most_named),
      shown_state(table) == CoreState::shared ? "the core's other thread busy" : "",
      table.study.label,
      fmt::format("flagcost {}, {:.10}", table.study.program_version, table.study.started)};
  return "Setup: " + join(distinct(parts), "; ") + ".";
}

} // namespace flagcost::output
