#include "cli/doctor/doctor.hpp"

namespace flagcost::doctor {

std::string describe_support(const std::string& compiler, unsigned jobs,
                             const TerminalStyle& style) {
  const recipe::Catalogue catalogue = study::built_in_catalogue();
  const study::Plan plan = study::plan_variants(catalogue, {}, catalogue.all().variants, compiler,
                                                jobs, build::find_installed_toolchain);
  std::string supported;
  std::string unsupported;
  for (const auto& variant : plan.study.variants) {
    Strings words = variant.flags.all();
    for (const auto& setting : variant.settings) {
      words.push_back(fmt::format(
          "(the {} {})", contains(setting, "=") ? "variable" : "process setting", setting));
    }
    if (!variant.flags.rust.empty()) {
      words.push_back(fmt::format("(for rustc {})", join(variant.flags.rust, " ")));
    }
    if (plan.unsupported.contains(variant.name)) {
      unsupported += listing_entry(variant.name, {plan.unsupported.at(variant.name)}, style);
    } else {
      supported += listing_entry(variant.name, {join(words, " ")}, style);
    }
  }
  const build::Toolchain::Identity toolchain =
      build::find_installed_toolchain(compiler)->identity();
  return style.heading("Toolchain") +
         listing_entry("C compiler", {toolchain.tools.compiler}, style) +
         listing_entry("C++ compiler",
                       {toolchain.cxx_compiler.empty() ? "none found; C++ workloads will not build"
                                                       : toolchain.cxx_compiler.string()},
                       style) +
         listing_entry("assembler", {toolchain.tools.assembler}, style) +
         listing_entry("linker", {toolchain.tools.linker}, style) + '\n' +
         style.heading("Supported variants") + supported + '\n' +
         style.heading("Unsupported variants") + (unsupported.empty() ? "  none\n" : unsupported);
}

} // namespace flagcost::doctor
