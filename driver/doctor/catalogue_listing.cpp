#include "doctor/doctor.hpp"

#include "study/columns.hpp"

#include <fmt/core.h>

#include <algorithm>

namespace flagcost::doctor {
namespace {

std::string listing_entry(const std::string& name, const Strings& paragraphs,
                          const TerminalStyle& style) {
  constexpr std::size_t name_width = 24;
  std::string label = pad_right("  " + printable(name) + " ", name_width);
  std::string text;
  for (const auto& paragraph : paragraphs) {
    if (!paragraph.empty()) {
      text += hanging(std::exchange(label, std::string(name_width, ' ')), paragraph, style.width);
    }
  }
  return text.empty() ? label + '\n' : text;
}

std::string names_of(const std::vector<recipe::Reference>& references) {
  Strings names;
  std::ranges::transform(references, std::back_inserter(names), &recipe::Reference::name);
  return join(names, ", ");
}

std::string rows_of(const recipe::Workload& workload) {
  Strings rows;
  for (const auto& metric : workload.metrics) {
    rows.push_back(metric.on_request ? fmt::format("{0} (--with {0})", metric.name) : metric.name);
  }
  return "rows: " + join(rows, ", ");
}

} // namespace

std::string list_catalogue(const recipe::Catalogue& catalogue, const TerminalStyle& style) {
  std::string text = style.paint("Studies", Colour::bold) + '\n';
  for (const auto& study : catalogue.all().studies) {
    text += listing_entry(study.name,
                          {study.description, "variants: " + names_of(study.variants),
                           "workloads: " + names_of(study.workloads)},
                          style);
  }
  text += '\n' + style.paint("Workloads", Colour::bold) + '\n';
  for (const auto& workload : catalogue.all().workloads) {
    text += listing_entry(workload.name, {workload.description, rows_of(workload)}, style);
  }
  text += '\n' + style.paint("Variants", Colour::bold) + '\n';
  for (const auto& variant : catalogue.all().variants) {
    text += listing_entry(variant.name, {variant.description}, style);
  }
  return text +
         "\n`flagcost doctor` shows each variant's flags, and whether your compiler has them.\n";
}

std::string describe_support(const recipe::Catalogue& catalogue, const std::string& compiler,
                             const TerminalStyle& style) {
  const auto columns = study::make_columns(catalogue, {}, catalogue.all().variants, compiler,
                                           static_cast<unsigned>(usable_cpus().size()));
  std::string supported;
  std::string unsupported;
  for (const auto& column : columns) {
    const VariantRecord& record = column.record;
    const recipe::FlagSet& flags = column.flags;
    Strings words = record.flags;
    append(words, record.link_flags);
    append(words, record.link_sources);
    for (const auto& setting : record.settings) {
      words.push_back(fmt::format("(the process setting {})", setting));
    }
    if (flags.unsupported.empty()) {
      supported += listing_entry(record.name, {join(words, " ")}, style);
    } else {
      unsupported += listing_entry(record.name, {flags.unsupported}, style);
    }
  }
  const build::Toolchain toolchain = build::find_toolchain(compiler);
  return style.paint("Toolchain", Colour::bold) + '\n' +
         listing_entry("C compiler", {toolchain.version}, style) +
         listing_entry("C++ compiler",
                       {toolchain.cxx_compiler.empty() ? "none found; C++ workloads will not build"
                                                       : toolchain.cxx_compiler.string()},
                       style) +
         listing_entry("assembler", {toolchain.assembler_version}, style) +
         listing_entry("linker", {toolchain.linker_version}, style) + '\n' +
         style.paint("Supported variants", Colour::bold) + '\n' + supported + '\n' +
         style.paint("Unsupported variants", Colour::bold) + '\n' +
         (unsupported.empty() ? "  none\n" : unsupported);
}

} // namespace flagcost::doctor
