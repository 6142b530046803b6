#include "audit/mitigations/scan.hpp"

#include <set>

namespace flagcost::audit {

std::string shown_name(const Function& function, const Binary& binary) {
  const binary::CodeSection& section = *binary.section_at(function.address);
  // In an object, addresses count from the start of the section, as objdump shows them.
  const Address base = binary.is_linked() ? 0 : section.address;
  const std::string name = function.name.empty() ? fmt::format("sub_{:x}", function.address - base)
                                                 : binary::demangled(function.name.substr(0, 4096));
  const std::string& member = binary.images[section.image].member;
  return member.empty() ? name : member + ": " + name;
}

std::string without_clone_suffix(std::string_view function) {
  // The demangler puts the suffix in brackets.
  for (const std::string_view suffix :
       {" (.", ".cold", ".part.", ".isra.", ".constprop.", ".lto_priv.", ".llvm.", ".localalias",
        ".specialized.", ".__uniq."}) {
    function = function.substr(0, function.find(suffix));
  }
  return std::string(function);
}

std::string bare_name(std::string_view function) {
  const std::size_t member = function.find(": ");
  return without_clone_suffix(function.substr(member == std::string_view::npos ? 0 : member + 2));
}

std::vector<Site> one_per_function(const std::vector<Site>& sites) {
  std::set<std::string> seen;
  std::vector<Site> firsts;
  for (const Site& site : sites) {
    if (const auto [name, is_new] = seen.insert(without_clone_suffix(site.function)); is_new) {
      firsts.push_back(site);
      firsts.back().function = *name;
    }
  }
  return firsts;
}

void add_counts_by_function(const FileScan& file, FileAudit& audit) {
  const std::vector<Function>& functions = file.binary.functions;
  std::multimap<std::string, std::size_t> by_name;
  for (std::size_t i = 0; i < functions.size(); ++i) {
    if (!functions[i].name.empty()) {
      by_name.emplace(bare_name(shown_name(functions[i], file.binary)), i);
    }
  }
  std::vector<std::uint32_t> name_index(functions.size());
  for (const auto& [name, function] : by_name) {
    if (audit.function_names.empty() || audit.function_names.back() != name) {
      audit.function_names.push_back(name);
    }
    name_index[function] = static_cast<std::uint32_t>(audit.function_names.size() - 1);
  }
  for (Finding& finding : audit.findings) {
    if (const SiteCounter* sites = file.sites_of(finding.mitigation)) {
      finding.functions = transformed(sites->tallies, [&](const Tally& tally) {
        return FunctionSites{
            name_index[static_cast<std::size_t>(tally.function - functions.data())], tally.proofs,
            tally.unprotected_sites};
      });
    }
  }
}

} // namespace flagcost::audit
