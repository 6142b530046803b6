#include "audit/mitigations/scan.hpp"

#include "base/support/hash.hpp"
#include "base/support/parallel.hpp"
#include "base/support/terminal.hpp"

#include <set>
#include <unordered_map>

namespace flagcost::audit {
namespace {

// What a function uses and another build of it would use too, even with other hardening flags.
struct Uses {
  std::set<std::string_view> words; // the names of imports, and texts
  std::set<Address> callees;
};

std::string_view without_check(std::string_view name) {
  return name.starts_with("__") && name.ends_with("_chk") && name.size() > 6
             ? name.substr(2, name.size() - 6)
             : name;
}

Uses uses_of(const Function& function, const Binary& binary, binary::CodeReader& reader) {
  constexpr std::size_t shortest_text = 3;
  Uses uses;
  for (const auto& [address, kind] : reader.addresses_used_by(function)) {
    if (binary::Range{function.address, function.end()}.holds(address)) {
      continue;
    }
    const bool is_branch = kind == binary::AddressUse::Kind::branch;
    const std::string_view name =
        is_branch ? reader.library_function_at(address) : binary.import_at(address);
    const binary::DataSection* section = is_branch ? nullptr : binary.data_section_at(address);
    const std::string_view text = section && !section->is_writable ? binary.text_at(address) : "";
    if (!name.empty() && !name.starts_with("__stack_chk_")) {
      uses.words.insert(without_check(name));
    } else if (name.empty() && is_branch) {
      uses.callees.insert(address);
    } else if (text.size() >= shortest_text && std::ranges::all_of(text, [](char letter) {
                 return (letter >= ' ' && letter <= '~') || letter == '\n' || letter == '\t';
               })) {
      // Rust's texts have no end, so only their start is their own.
      uses.words.insert(
          text.substr(0, function.language == Language::rust ? shortest_text : text.size()));
    }
  }
  return uses;
}

std::string fingerprint_of(const Strings& fields) {
  constexpr std::size_t digits = 10;
  return "#" + sha256_of_fields(fields).substr(0, digits);
}

} // namespace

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

// Where its uses do not single a function out, its size counts too. It then matches only itself
// built in the same way.
Strings lasting_names_in(const Binary& binary) {
  constexpr std::size_t batch_size = 512;
  if (binary.functions.empty()) { // its architecture may have no reader
    return {};
  }
  Strings names(binary.functions.size());
  std::vector<std::uint8_t> is_vague(names.size()); // it uses no text and no import
  parallel_for_with_state((names.size() + batch_size - 1) / batch_size, audit_threads(), [&] {
    return [&, reader = binary.architecture->make_reader(binary)](std::size_t batch) {
      for (std::size_t i = batch * batch_size; i < std::min(names.size(), (batch + 1) * batch_size);
           ++i) {
        const Function& function = binary.functions[i];
        if (!function.name.empty()) {
          names[i] = printable(bare_name(shown_name(function, binary)));
          continue;
        }
        const Uses uses = uses_of(function, binary, *reader);
        Strings fields(uses.words.begin(), uses.words.end());
        fields.push_back(std::to_string(uses.callees.size()));
        names[i] = fingerprint_of(fields);
        is_vague[i] = uses.words.empty() ? 1 : 0;
      }
    };
  });
  std::unordered_map<std::string, std::size_t> bearers; // of each fingerprint
  for (std::size_t i = 0; i < names.size(); ++i) {
    if (binary.functions[i].name.empty()) {
      ++bearers[names[i]];
    }
  }
  for (std::size_t i = 0; i < names.size(); ++i) {
    if (binary.functions[i].name.empty() && (is_vague[i] != 0 || bearers[names[i]] > 1)) {
      names[i] = fingerprint_of({names[i], std::to_string(binary.functions[i].size)});
    }
  }
  return names;
}

void add_counts_by_function(const FileScan& file, const Strings& lasting_names, FileAudit& audit) {
  Strings& names = audit.function_names = lasting_names;
  std::ranges::sort(names);
  names.erase(std::ranges::unique(names).begin(), names.end());
  const auto indexes = transformed(lasting_names, [&](const std::string& name) {
    return static_cast<std::uint32_t>(std::ranges::lower_bound(names, name) - names.begin());
  });
  for (Finding& finding : audit.findings) {
    if (const SiteCounter* sites = file.sites_of(finding.mitigation)) {
      finding.functions = transformed(sites->tallies, [&](const Tally& tally) {
        return FunctionSites{
            indexes[static_cast<std::size_t>(tally.function - file.binary.functions.data())],
            tally.proofs, tally.unprotected_sites, tally.function->language};
      });
    }
  }
}

} // namespace flagcost::audit
