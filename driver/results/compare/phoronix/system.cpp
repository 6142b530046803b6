#include "base/host/host.hpp"
#include "base/support/shell_words.hpp"
#include "results/compare/phoronix/composite.hpp"

namespace flagcost::compare::phoronix {
namespace {

// The parts of a <System> that hold facts.
enum class SystemPart : std::uint8_t { hardware, software, json };

struct FactKey {
  const char* fact;
  SystemPart part;
  const char* key;
};

constexpr std::array<FactKey, 12> fact_keys{
    {{"cpu", SystemPart::hardware, "Processor"},
     {"motherboard", SystemPart::hardware, "Motherboard"},
     {"memory", SystemPart::hardware, "Memory"},
     {"disk", SystemPart::hardware, "Disk"},
     {"system", SystemPart::software, "OS"},
     {"kernel", SystemPart::software, "Kernel"},
     {"compiler", SystemPart::software, "Compiler"},
     {"file system", SystemPart::software, "File-System"},
     {"virtualisation", SystemPart::software, "System Layer"},
     {"microcode", SystemPart::json, "cpu-microcode"},
     {"governor", SystemPart::json, "cpu-scaling-governor"},
     {"kernel parameters", SystemPart::json, "kernel-parameters"}}};

// Parses "Key: value, Key: value", where a value may hold the separator too.
Facts fields_of(const std::string& text, const std::string& separator) {
  Facts fields;
  std::string key;
  for (const auto& piece :
       split(replace_all(replace_all(text, "\n", " "), separator, "\n"), '\n')) {
    const std::size_t colon = piece.find(": ");
    if (colon != std::string::npos && !contains(piece.substr(0, colon), ")")) {
      key = trim(piece.substr(0, colon));
      fields[key] = trim(piece.substr(colon + 2));
    } else if (!key.empty()) {
      fields[key] += separator + piece;
    }
  }
  return fields;
}

Facts facts_of(const Composite& composite, const pugi::xml_node& system, const Json& json) {
  Facts fields = fields_of(composite.text(system, "Hardware"), ", ");
  fields.merge(fields_of(composite.text(system, "Software"), ", "));
  Facts facts;
  for (const auto& [fact, part, key] : fact_keys) {
    if (std::string value = part == SystemPart::json ? text_in(json, key) : fields[key];
        !value.empty()) {
      facts[fact] = std::move(value);
    }
  }
  if (json.contains("security")) { // such a file omits the parameters only if there are none
    const Strings ours = mitigation_parameters(facts["kernel parameters"]);
    const Strings others = without(without(split(facts["kernel parameters"], ' '), ours), {""});
    facts["kernel parameters"] = ours.empty() ? "none" : join(ours, " ");
    facts["other kernel parameters"] = others.empty() ? "none" : join(others, " ");
  }
  for (const auto& [name, status] : fields_of(text_in(json, "security"), " + ")) {
    facts[std::string(vulnerability_prefix) + name] = status;
  }
  return facts;
}

} // namespace

void read_system(const Composite& composite, const pugi::xml_node& system,
                 const std::string& identifier, Table& table) {
  const Json json = composite.json(system);
  const Json own = json.value("flagcost", Json::object());
  ResultSet set{.name = identifier,
                .label = identifier,
                .started = composite.text(system, "TimeStamp"),
                .facts = own.contains("facts") ? own.at("facts").get<Facts>()
                                               : facts_of(composite, system, json),
                .imported = true};
  for (const auto& [title, description] :
       own.value("failed_tests", std::vector<std::pair<std::string, std::string>>())) {
    set.failed_tests.push_back({title, description});
  }
  table.study.settings.precision = own.value("precision", table.study.settings.precision);
  table.study.variants.push_back({.name = identifier,
                                  .description = text_in(json, "environment-variables"),
                                  .baseline = text_in(own, "baseline")});
  table.columns.push_back({.title = identifier, .result_sets = {table.result_sets.size()}});
  table.result_sets.push_back(std::move(set));
}

void write_system(Markup& xml, const Table& table, std::size_t column) {
  const Variant& variant = table.study.variants[column];
  const ResultSet& set = table.result_set_of(column);
  Facts facts = set.facts;
  if (table.result_sets.size() == 1 && !set.imported && !set.label.empty()) {
    facts["label"] = set.label; // the Identifiers hold only the variants' names
  }
  if (!variant.tools.compiler.empty()) {
    facts["compiler"] = variant.tools.compiler;
  }
  Json json{{"flagcost",
             {{"facts", facts},
              {"baseline", identifier_of(variant.baseline)},
              {"precision", table.study.settings.precision}}}};
  for (const auto& [title, description] : set.failed_tests) {
    json["flagcost"]["failed_tests"].push_back(Json::array({title, description}));
  }
  std::map<SystemPart, Strings> lists;
  for (const auto& [fact, part, key] : fact_keys) {
    if (facts.contains(fact) && part == SystemPart::json) {
      json[key] = facts[fact];
    } else if (facts.contains(fact)) { // a comma would start the next field
      lists[part].push_back(fmt::format("{}: {}", key, replace_all(facts[fact], ",", "")));
    }
  }
  Strings security;
  for (const auto& [name, status] : facts) {
    if (name.starts_with(vulnerability_prefix)) {
      security.push_back(name.substr(vulnerability_prefix.size()) + ": " + status);
    }
  }
  json["security"] = join(security, " + ");
  json["environment-variables"] = set.imported
                                      ? variant.description
                                      : fmt::format("CFLAGS={0} CXXFLAGS={0} LDFLAGS={1}",
                                                    quote_word(quote_words(variant.flags.compile)),
                                                    quote_word(quote_words(variant.flags.link)));
  xml.add("  <System>\n    <Identifier>{}</Identifier>\n    <Hardware>{}</Hardware>\n"
          "    <Software>{}</Software>\n    <User></User>\n    <TimeStamp>{}</TimeStamp>\n"
          "    <Notes></Notes>\n    <JSON>{}</JSON>\n  </System>\n",
          identifier_of(variant.name), join(lists[SystemPart::hardware], ", "),
          join(lists[SystemPart::software], ", "), time_stamp(set.started), json_text(json));
}

} // namespace flagcost::compare::phoronix
