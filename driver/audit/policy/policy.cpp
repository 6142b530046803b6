#include "audit/policy/policy.hpp"

#include "audit/binary/architecture.hpp"
#include "audit/mitigations/audit.hpp"
#include "base/recipe/toml_table.hpp"
#include "base/support/terminal.hpp"

namespace flagcost::policy {
namespace {

// Splits NAME[:PERCENT], and leaves the name unchecked.
Requirement split_requirement(std::string_view text) {
  const std::size_t colon = text.find(':');
  Requirement requirement{std::string(text.substr(0, colon))};
  if (colon != std::string_view::npos) {
    std::string_view number = text.substr(colon + 1);
    number.remove_suffix(number.ends_with('%') ? 1 : 0);
    const auto percent = parse_number(number);
    if (!percent || *percent < 0 || *percent > 100) {
      fail("give a percentage from 0 to 100, as in {}:95", printable(requirement.mitigation));
    }
    requirement.percent = *percent;
  }
  return requirement;
}

// What a variant promises on an architecture that the audit cannot decode is not known. So it is
// taken to be what it promises on all, unless that would leave the code unasked.
recipe::FlagSet promised_elsewhere(recipe::FlagSet first) {
  const auto is_general = [](const std::string& name) {
    return !audit::mitigation_named(name).only_on;
  };
  const Strings general = filtered(first.mitigations, is_general);
  if (std::ranges::any_of(general, [](const std::string& name) {
        return audit::mitigation_named(name).scan != nullptr;
      })) {
    first.mitigations = general;
  }
  return first;
}

// Adds one requirement like `model` for each of the variant's promises.
void add_variant(Policy& policy, const recipe::Reference& name, Requirement model,
                 const recipe::Catalogue& catalogue) {
  const recipe::VariantRecipe variant = catalogue.variant_from_expression(name);
  std::vector<std::pair<std::string, recipe::FlagSet>> promises;
  for (const binary::Architecture* architecture : binary::architectures) {
    const std::string title(architecture->name);
    promises.emplace_back(title, promised_by(catalogue, variant, title));
  }
  promises.emplace_back(other_architectures, promised_elsewhere(promises.front().second));
  const std::size_t before = policy.requirements.size();
  const std::string chosen = model.architecture;
  model.is_from_variant = true;
  for (const auto& [architecture, promised] : promises) {
    for (const std::string& mitigation :
         chosen.empty() || chosen == architecture ? promised.mitigations : Strings()) {
      model.mitigation = mitigation;
      model.architecture = architecture;
      model.is_only_for_programs = contains(promised.asked_only_of_programs, mitigation);
      if (audit::mitigation_named(mitigation).can_be_seen()) {
        policy.requirements.push_back(model);
      } else {
        append_new(policy.unchecked, {mitigation});
      }
    }
  }
  if (policy.requirements.size() == before) {
    fail("{}: '{}' promises nothing that an audit can check", name.place, name.name);
  }
}

Strings read_languages(const recipe::TomlTable& table) {
  if (table.has("languages") && table.texts("languages").empty()) {
    table.refuse("languages", "'languages' is empty; fill it in, or remove it to mean all");
  }
  for (const recipe::Reference& name : table.references("languages")) {
    require_known(name.name, without(all_names<Language>(), {"unknown"}),
                  "{}: unknown language '{}'", name.place, printable(name.name));
  }
  return table.texts("languages");
}

void read_requirements(Policy& policy, const recipe::TomlTable& table,
                       const recipe::Catalogue& catalogue) {
  table.allow_only(
      {"mitigations", "variants", "paths", "arch", "languages", "accept_unverifiable"});
  if (table.texts("mitigations").empty() && table.texts("variants").empty()) {
    table.refuse(
        "mitigations",
        R"(nothing is required; add a line like mitigations = ["pie"] or variants = ["debian"])");
  }
  const Strings architectures =
      transformed(binary::architectures, [](auto* one) { return std::string(one->name); });
  for (const std::string_view key : {"variants", "mitigations"}) {
    for (const recipe::Reference& text : table.references(key)) {
      Requirement requirement =
          with_place(text.place, [&] { return split_requirement(text.name); });
      requirement.paths = table.texts("paths");
      requirement.architecture = table.has("arch") ? table.choice("arch", architectures) : "";
      requirement.place = text.place;
      requirement.languages = read_languages(table);
      requirement.accepts_unverifiable = table.boolean("accept_unverifiable", false);
      if (key == "variants") {
        add_variant(policy, {requirement.mitigation, text.place}, requirement, catalogue);
      } else {
        with_place(text.place, [&] { return audit::mitigation_named(requirement.mitigation); });
        policy.requirements.push_back(requirement);
      }
    }
  }
}

Waiver read_waiver(const recipe::TomlTable& table) {
  table.allow_only({"paths", "mitigations", "functions", "languages", "reason", "expires"});
  table.require("reason", R"("Written in assembly")");
  // An empty list would read as "none" and work as "all".
  for (const std::string& key : table.keys()) {
    if (key != "expires" && trim(join(table.texts(key), "")).empty()) {
      table.refuse(key, "'{}' is empty; fill it in, or remove it to waive all", key);
    }
  }
  if (!table.has("paths") && !table.has("functions") && !table.has("languages")) {
    table.refuse(
        "paths",
        R"(the waiver names no file, function or language; add a line like paths = ["usr/bin/app"])");
  }
  for (const recipe::Reference& name : table.references("mitigations")) {
    with_place(name.place, [&] { return audit::mitigation_named(name.name); });
  }
  Waiver waiver{table.texts("paths"), table.texts("mitigations"), table.texts("functions")};
  waiver.reason = table.text("reason");
  waiver.expires = table.date("expires");
  waiver.place = table.place("");
  waiver.languages = read_languages(table);
  return waiver;
}

} // namespace

Languages languages_named(const Strings& names) {
  Languages languages;
  for (const std::string& name : names.empty() ? all_names<Language>() : names) {
    const auto language = from_name<Language>(name);
    languages.insert(language);
    if (language != Language::rust && language != Language::go) {
      languages.insert(Language::unknown);
    }
  }
  return languages;
}

void Policy::add_weaker_forms() {
  for (Requirement weaker : std::vector(requirements)) {
    weaker.mitigation = audit::mitigation_named(weaker.mitigation).weaker_form;
    const auto is_same = [&](const Requirement& one) {
      return one.mitigation == weaker.mitigation && one.place == weaker.place &&
             one.architecture == weaker.architecture;
    };
    if (!weaker.mitigation.empty() && std::ranges::none_of(requirements, is_same)) {
      requirements.push_back(weaker);
    }
  }
}

Strings Policy::checks(const std::optional<std::string>& only) const {
  const Strings needed = required();
  Strings asked = only ? Strings() : audit::mitigation_names();
  for (const std::string& word : only ? split(*only, ',') : Strings()) {
    const std::string name(trim(word));
    Strings known = audit::mitigation_names();
    known.emplace_back("required");
    require_known(name, known, "--only: unknown mitigation '{}'", printable(name));
    if (name == "required" && needed.empty()) {
      fail("--only required: nothing is required; add --require or --policy");
    }
    append(asked, name == "required" ? needed : Strings{name});
  }
  if (const Strings missing = without(needed, asked); !missing.empty()) {
    fail("--only leaves out {}, which the gate needs; add `required` to the list",
         join(missing, ", "));
  }
  Strings names = filtered(audit::mitigation_names(),
                           [&](const std::string& name) { return contains(asked, name); });
  std::ranges::stable_partition(names,
                                [&](const std::string& name) { return contains(needed, name); });
  return names;
}

Requirement parse_requirement(std::string_view text) {
  return with_place(fmt::format("--require {}", printable(text)), [&] {
    Requirement requirement = split_requirement(text);
    require_known(requirement.mitigation, audit::mitigation_names(), "unknown mitigation");
    return requirement;
  });
}

void Policy::add(const std::string& file_or_variant, const recipe::Catalogue& catalogue) {
  if (!recipe::names_recipe_file(file_or_variant)) {
    add_variant(*this, {file_or_variant, "--policy"}, {.place = "--policy " + file_or_variant},
                catalogue);
    return;
  }
  const toml::table document = recipe::parse_toml_file(file_or_variant);
  const recipe::TomlTable root(document);
  root.allow_only({"require", "waive"});
  if (root.keys().empty()) {
    fail("{} is empty; start a policy with [[require]] and a line like mitigations = [\"pie\"]",
         file_or_variant);
  }
  for (const recipe::TomlTable& table : root.tables("require")) {
    read_requirements(*this, table, catalogue);
  }
  append(waivers, transformed(root.tables("waive"), read_waiver));
}

} // namespace flagcost::policy
