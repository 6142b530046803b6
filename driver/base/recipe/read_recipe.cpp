#include "base/host/host.hpp"
#include "base/recipe/options.hpp"
#include "base/recipe/toml_table.hpp"
#include "base/recipe/variables.hpp"
#include "base/support/quantity.hpp"
#include "base/support/terminal.hpp"

namespace flagcost::recipe {
namespace {

// Whether the key is "gcc" or "clang", alone or with versions as in "clang-14" and "gcc-before-13",
// or names the architecture that a compiler is for.
bool names_compiler(const std::string& key) {
  const Strings parts = split(replace_all(key, "-before-", "-"), '-');
  return key == "x86-64" || key == "aarch64" ||
         ((parts[0] == "gcc" || parts[0] == "clang") &&
          (parts.size() == 1 || (parts.size() == 2 && parse_number(parts[1]))));
}

Strings read_known(const TomlTable& table, std::string_view key, std::string_view kind,
                   const Strings& known) {
  for (const auto& word : table.references(key)) {
    require_known(word.name, known, "{}: unknown {} '{}'", word.place, kind, word.name);
  }
  return table.texts(key);
}

// Only a variant that names its `packages` is known to need a library that may be missing.
void read_variables(const TomlTable& table, FlagSet& set) {
  const TomlTable env = table.table("env");
  for (const auto& name : env.keys()) {
    const std::string value = env.text(name);
    set.settings.push_back(
        env.located(name, [&] { return read_variable(name, value, table.path("")); }));
  }
  for (const fs::path library : table.has("packages") ? preloaded_by(set.settings) : Strings()) {
    if (std::error_code absent; library.is_absolute() && !fs::exists(library, absent)) {
      set.unsupported = "its library is not installed; it needs: sudo apt-get install " +
                        join(table.texts("packages"), " ");
    }
  }
}

FlagSet read_flag_set(const TomlTable& table, const Strings& mitigations) {
  FlagSet set{.flags = table.words("flags"),
              .link_flags = table.words("link_flags"),
              .mitigations = read_known(table, "mitigations", "mitigation", mitigations),
              .lists_mitigations = table.has("mitigations"),
              .settings = read_known(table, "settings", "setting", setting_names()),
              .turns_off = read_known(table, "turns_off", "mitigation", mitigations),
              .asked_only_of_programs =
                  read_known(table, "asked_only_of_programs", "mitigation", mitigations)};
  if (const std::string reason = table.text("unsupported"); !reason.empty()) {
    set.unsupported = reason;
  }
  for (const auto& [name, place] : table.references("link_sources")) {
    if (!fs::is_regular_file(set.link_sources.emplace_back(table.path(name)))) {
      fail("{}: there is no file '{}' beside this recipe", place, name);
    }
  }
  read_variables(table, set);
  const TomlTable conflicts = table.table("conflicts");
  for (const auto& mitigation : conflicts.keys()) {
    require_known(mitigation, mitigations, "{}: unknown mitigation '{}'",
                  conflicts.place(mitigation), mitigation);
    set.conflicts[mitigation] = conflicts.text(mitigation);
  }
  return set;
}

// Reads the flags of a table and of its subtables for single compilers. The subtables may have
// only the `compiler_keys`, and the table itself also the `other_keys`.
Spellings read_spellings(const TomlTable& table, Strings other_keys, const Strings& compiler_keys,
                         const Strings& mitigations) {
  const Strings compilers = filtered(table.keys(), names_compiler);
  append(other_keys, compiler_keys);
  append(other_keys, {"gcc", "clang"});
  append_new(other_keys, compilers);
  table.allow_only(other_keys);

  Spellings spellings{{"", read_flag_set(table, mitigations)}};
  for (const auto& compiler : compilers) {
    table.table(compiler).allow_only(compiler_keys);
    spellings[compiler] = read_flag_set(table.table(compiler), mitigations);
  }
  if (table.has(rust_key)) {
    const TomlTable rustc = table.table(rust_key);
    rustc.allow_only({"flags"});
    spellings[rust_key].rust_flags = rust_options(rustc.words("flags"));
  }
  return spellings;
}

VariantRecipe read_variant(const std::string& name, const TomlTable& table,
                           const Strings& mitigations) {
  const std::string compiler = table.text("compiler");
  VariantRecipe variant{
      .name = name,
      .description = table.text("description"),
      .compiler = contains(compiler, "/") ? table.path(compiler).string() : compiler,
      .includes = table.references("includes"),
      .optional_includes = table.texts("includes_if_supported"),
      .without = table.references("without"),
      .spellings = read_spellings(
          table,
          {"description", "compiler", "settings", "env", "packages", "builds_on", "includes",
           "includes_if_supported", "without", "turns_off", "conflicts", "asked_only_of_programs",
           rust_key},
          {"flags", "link_flags", "link_sources", "mitigations", "unsupported"}, mitigations),
      .text = table.as_toml(),
      .stem = name,
      .defined_as = name};
  append(variant.includes, table.references("includes_if_supported"));
  if (table.has("builds_on")) {
    variant.builds_on = Reference{table.text("builds_on"), table.place("builds_on")};
  }
  return variant;
}

StudyRecipe read_study(const std::string& name, const TomlTable& table) {
  StudyRecipe study{.name = name,
                    .description = table.text("description"),
                    .spellings = read_spellings(table,
                                                {"description", "workloads", "variants",
                                                 "audit_packages", "total_time", rust_key},
                                                {"flags", "link_flags"}, {}),
                    .workloads = table.references("workloads"),
                    .variants = table.references("variants"),
                    .text = table.as_toml()};
  if (table.has("total_time")) {
    const std::string time = table.text("total_time");
    study.total_seconds = table.located("total_time", [&] { return parse_duration(time); });
  }
  for (const auto& package : table.texts("audit_packages")) {
    study.packages.push_back(
        table.located("audit_packages", [&] { return debian_workload(package, table.path("")); }));
  }
  if (study.variants.empty()) {
    table.refuse("variants", R"(the study has no variants; add variants = ["baseline", "..."])");
  }
  return study;
}

CandidateRecipe read_candidate(const std::string& name, const TomlTable& table) {
  const Strings kinds = read_known(table, "helps", "kind of code",
                                   {"indirect-call", "indirect-jump", "plt-call", "code"});
  return {.name = name,
          .description = table.text("description"),
          .note = table.text("note"),
          .spellings = read_spellings(
              table, {"description", "note", "includes", "needs", "workloads", "helps"},
              {"flags", "link_flags", "unsupported"}, {}),
          .includes = table.references("includes"),
          .needs = table.references("needs"),
          .workloads = table.texts("workloads"),
          .helps = transformed(kinds, from_name<ConstructKind>)};
}

// Returns the name and the table of each [KIND.NAME].
std::vector<std::pair<std::string, TomlTable>> named_tables(const TomlTable& root,
                                                            std::string_view kind) {
  const std::string remedy = fmt::format("start each {0} with a line like [{0}.my-name]", kind);
  if (root.has(kind) && !root.has_table(kind)) {
    root.refuse(kind, "{}", remedy);
  }
  const TomlTable all = root.table(kind);
  std::vector<std::pair<std::string, TomlTable>> tables;
  for (const auto& name : all.keys()) {
    if (!all.has_table(name)) {
      all.refuse(name, "'{}' belongs to no named {}; {}", name, kind, remedy);
    }
    // Libraries are never added up, so libstdc++ can have its name.
    all.located(name, [&] { check_name(kind == "library" ? replace_all(name, "+", "") : name); });
    tables.emplace_back(name, all.table(name));
  }
  return tables;
}

} // namespace

void check_name(std::string_view name) {
  if (name.empty() || name.starts_with('-') || printable(name) != name ||
      name.find_first_of(" +=@/,") != std::string_view::npos) {
    fail("'{}' cannot be a name; leave out spaces, a leading '-' and any of + = @ / ,", name);
  }
}

Definitions read_recipe_file(const fs::path& path, const Strings& mitigations) {
  const toml::table document = parse_toml_file(path);
  const TomlTable root(document);
  root.allow_only({"variant", "workload", "study", "library", "candidate", "implies"});
  Definitions file;
  for (const auto& [name, table] : named_tables(root, "variant")) {
    file.variants.push_back(read_variant(name, table, mitigations));
  }
  for (const auto& [name, table] : named_tables(root, "workload")) {
    file.workloads.push_back(read_workload(name, table));
  }
  for (const auto& [name, table] : named_tables(root, "study")) {
    file.studies.push_back(read_study(name, table));
  }
  for (const auto& [name, table] : named_tables(root, "library")) {
    file.libraries[name] = read_library(name, table);
  }
  for (const auto& [name, table] : named_tables(root, "candidate")) {
    file.candidates.push_back(read_candidate(name, table));
  }
  const TomlTable implies = root.table("implies");
  for (const auto& flag : implies.keys()) {
    file.implications[flag] = read_known(implies, flag, "mitigation", mitigations);
  }
  return file;
}

} // namespace flagcost::recipe
