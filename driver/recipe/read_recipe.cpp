#include "host/speculation.hpp"
#include "recipe/debian_rules.hpp"
#include "recipe/read_workload.hpp"
#include "recipe/toml_table.hpp"
#include "support/terminal.hpp"

#include <algorithm>

namespace flagcost::recipe {
namespace {

// "gcc", "clang", or one of them with a major version.
bool names_compiler(const std::string& key) {
  const Strings parts = split(key, '-');
  return (parts[0] == "gcc" || parts[0] == "clang") &&
         (parts.size() == 1 || (parts.size() == 2 && parse_number(parts[1])));
}

void check_mitigation(const Reference& mitigation, const Strings& known) {
  if (!contains(known, mitigation.name)) {
    fail("{}: unknown mitigation '{}'; {}", mitigation.place, mitigation.name,
         suggestion(mitigation.name, known));
  }
}

Strings read_mitigations(const TomlTable& table, std::string_view key, const Strings& known) {
  for (const auto& mitigation : table.references(key)) {
    check_mitigation(mitigation, known);
  }
  return table.texts(key);
}

Spelling read_spelling(const TomlTable& table, const Strings& mitigations) {
  Spelling spelling{.flags = table.words("flags"),
                    .link_flags = table.words("link_flags"),
                    .unsupported = table.text("unsupported")};
  for (const auto& [name, place] : table.references("link_sources")) {
    spelling.link_sources.push_back(table.path(name));
    if (!fs::is_regular_file(spelling.link_sources.back())) {
      fail("{}: there is no file '{}' beside this recipe", place, name);
    }
  }
  if (table.has("mitigations")) {
    spelling.mitigations = read_mitigations(table, "mitigations", mitigations);
  }
  return spelling;
}

// Reads the `spelling_keys` of the table itself and of its tables for single compilers.
Spellings read_spellings(const TomlTable& table, Strings other_keys, const Strings& spelling_keys,
                         const Strings& mitigations) {
  Strings compilers = table.keys();
  std::erase_if(compilers, [](const auto& key) { return !names_compiler(key); });
  append(other_keys, spelling_keys);
  append(other_keys, {"gcc", "clang"});
  append_new(other_keys, compilers);
  table.allow_only(other_keys);

  Spellings spellings{{"", read_spelling(table, mitigations)}};
  for (const auto& compiler : compilers) {
    table.table(compiler).allow_only(spelling_keys);
    spellings[compiler] = read_spelling(table.table(compiler), mitigations);
  }
  return spellings;
}

Strings read_settings(const TomlTable& table) {
  for (const auto& [name, place] : table.references("settings")) {
    if (!contains(setting_names(), name)) {
      fail("{}: unknown setting '{}'; {}", place, name, suggestion(name, setting_names()));
    }
  }
  return table.texts("settings");
}

VariantRecipe read_variant(const std::string& name, const TomlTable& table,
                           const Strings& mitigations) {
  VariantRecipe variant{.name = name,
                        .description = table.text("description"),
                        .compiler = table.text("compiler"),
                        .settings = read_settings(table),
                        .includes = table.references("includes"),
                        .spellings = read_spellings(
                            table, {"description", "compiler", "settings", "includes", "conflicts"},
                            {"flags", "link_flags", "link_sources", "mitigations", "unsupported"},
                            mitigations),
                        .text = table.as_toml()};
  if (contains(variant.compiler, "/")) {
    variant.compiler = table.path(variant.compiler).string();
  }
  const TomlTable conflicts = table.table("conflicts");
  for (const auto& mitigation : conflicts.keys()) {
    check_mitigation({mitigation, conflicts.place(mitigation)}, mitigations);
    variant.conflicts[mitigation] = conflicts.text(mitigation);
  }
  return variant;
}

StudyRecipe read_study(const std::string& name, const TomlTable& table) {
  StudyRecipe study{
      .name = name,
      .description = table.text("description"),
      .spellings = read_spellings(table, {"description", "workloads", "variants", "audit_packages"},
                                  {"flags", "link_flags"}, {}),
      .workloads = table.references("workloads"),
      .variants = table.references("variants"),
      .text = table.as_toml()};
  for (const auto& package : table.texts("audit_packages")) {
    study.packages.push_back(
        table.located("audit_packages", [&] { return debian_workload(package, table.path("")); }));
  }
  if (study.workloads.empty() && study.packages.empty()) {
    table.refuse("workloads", R"(the study has no workloads; add workloads = ["leveldb"])");
  }
  if (study.variants.empty()) {
    table.refuse("variants", R"(the study has no variants; add variants = ["baseline", "..."])");
  }
  return study;
}

// Calls read(name, table) for each [KIND.NAME].
template <typename Read>
void for_each_definition(const TomlTable& root, std::string_view kind, const Read& read) {
  const std::string remedy = fmt::format("start each {0} with a line like [{0}.my-name]", kind);
  if (root.has(kind) && !root.has_table(kind)) {
    root.refuse(kind, remedy);
  }
  const TomlTable definitions = root.table(kind);
  for (const auto& name : definitions.keys()) {
    if (!definitions.has_table(name)) {
      definitions.refuse(name, fmt::format("'{}' belongs to no named {}; {}", name, kind, remedy));
    }
    definitions.located(name, [&] { check_name(name); });
    read(name, definitions.table(name));
  }
}

} // namespace

void check_name(std::string_view name) {
  if (name.empty() || name.starts_with('-') || printable(name) != name ||
      name.find_first_of(" +=@/,") != std::string_view::npos) {
    fail("'{}' cannot be a name; leave out spaces, a leading '-' and any of + = @ / ,", name);
  }
}

File read_recipe_file(const fs::path& path, const Strings& mitigations) {
  const toml::table document = parse_toml_file(path);
  const TomlTable root(document);
  root.allow_only({"variant", "workload", "study", "implies"});
  File file;
  for_each_definition(root, "variant", [&](const std::string& name, const TomlTable& table) {
    file.variants.push_back(read_variant(name, table, mitigations));
  });
  for_each_definition(root, "workload", [&](const std::string& name, const TomlTable& table) {
    file.workloads.push_back(read_workload(name, table));
  });
  for_each_definition(root, "study", [&](const std::string& name, const TomlTable& table) {
    file.studies.push_back(read_study(name, table));
  });
  const TomlTable implies = root.table("implies");
  for (const auto& flag : implies.keys()) {
    file.implications[flag] = read_mitigations(implies, flag, mitigations);
  }
  return file;
}

} // namespace flagcost::recipe
