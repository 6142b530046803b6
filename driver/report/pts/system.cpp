#include "report/pts/system.hpp"

#include "support/shell_words.hpp"
#include "support/terminal.hpp"

#include <array>

namespace flagcost::report::pts {
namespace {

// Where a fact stands in a <System>, and under which key.
struct Home {
  const char* fact;
  std::string_view element;
  const char* key;
};

constexpr std::array<Home, 12> homes{{{"cpu", "Hardware", "Processor"},
                                      {"motherboard", "Hardware", "Motherboard"},
                                      {"memory", "Hardware", "Memory"},
                                      {"disk", "Hardware", "Disk"},
                                      {"system", "Software", "OS"},
                                      {"kernel", "Software", "Kernel"},
                                      {"compiler", "Software", "Compiler"},
                                      {"file system", "Software", "File-System"},
                                      {"virtualisation", "Software", "System Layer"},
                                      {"microcode", "JSON", "cpu-microcode"},
                                      {"governor", "JSON", "cpu-scaling-governor"},
                                      {"kernel parameters", "JSON", "kernel-parameters"}}};

// "Key: value, Key: value", where a value may hold the separator too.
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

Facts facts_of(const Document& document, const pugi::xml_node& system, const Json& json) {
  Facts fields = fields_of(document.text(system, "Hardware"), ", ");
  fields.merge(fields_of(document.text(system, "Software"), ", "));
  Facts facts;
  for (const auto& [fact, element, key] : homes) {
    if (std::string value = element == "JSON" ? text_in(json, key) : fields[key]; !value.empty()) {
      facts[fact] = std::move(value);
    }
  }
  if (json.contains("security")) { // then parameters are left out only if there are none
    Strings others = split(facts["kernel parameters"], ' ');
    const Strings ours = mitigation_parameters(facts["kernel parameters"]);
    std::erase_if(others,
                  [&](const std::string& word) { return word.empty() || contains(ours, word); });
    facts["kernel parameters"] = ours.empty() ? "none" : join(ours, " ");
    facts["other kernel parameters"] = others.empty() ? "none" : join(others, " ");
  }
  for (const auto& [name, status] : fields_of(text_in(json, "security"), " + ")) {
    facts[std::string(vulnerability_prefix) + name] = status;
  }
  return facts;
}

} // namespace

std::string identifier_of(const std::string& name) {
  return std::string(trim(printable(name)));
}

std::string time_stamp(const std::string& time) {
  return replace_all(replace_all(time, "T", " "), "Z", "");
}

std::string json_text(const Json& json) {
  return json.dump(-1, ' ', true, Json::error_handler_t::replace);
}

std::size_t read_system(const Document& document, const pugi::xml_node& system,
                        const std::string& identifier, Table& table) {
  const Json json = document.json(system);
  const Json own = json.value("flagcost", Json::object());
  Origin origin{.name = identifier,
                .label = identifier,
                .started = document.text(system, "TimeStamp"),
                .facts = own.contains("facts") ? own.at("facts").get<Facts>()
                                               : facts_of(document, system, json),
                .imported = true};
  table.study.settings.precision = own.value("precision", table.study.settings.precision);
  table.study.variants.push_back({.name = identifier,
                                  .description = text_in(json, "environment-variables"),
                                  .baseline = text_in(own, "baseline")});
  table.columns.push_back({.title = identifier, .origins = {table.origins.size()}});
  table.origins.push_back(std::move(origin));
  return table.columns.size() - 1;
}

void write_system(page::Markup& xml, const Table& table, std::size_t column) {
  const Variant& variant = table.study.variants[column];
  const Origin& origin = table.origins[table.columns[column].origins.front()];
  Facts facts = origin.facts;
  if (table.origins.size() == 1 && !origin.imported && !origin.label.empty()) {
    facts["label"] = origin.label; // which no Identifier holds
  }
  if (!variant.tools.compiler.empty()) {
    facts["compiler"] = variant.tools.compiler;
  }
  Json json{{"flagcost",
             {{"facts", facts},
              {"baseline", identifier_of(variant.baseline)},
              {"precision", table.study.settings.precision}}}};
  std::map<std::string_view, Strings> lists;
  for (const auto& [fact, element, key] : homes) {
    if (facts.contains(fact) && element == "JSON") {
      json[key] = facts[fact];
    } else if (facts.contains(fact)) { // a comma would start the next field
      lists[element].push_back(fmt::format("{}: {}", key, replace_all(facts[fact], ",", "")));
    }
  }
  for (const auto& [name, status] : facts) {
    if (name.starts_with(vulnerability_prefix)) {
      lists["security"].push_back(name.substr(vulnerability_prefix.size()) + ": " + status);
    }
  }
  json["security"] = join(lists["security"], " + ");
  json["environment-variables"] = origin.imported
                                      ? variant.description
                                      : fmt::format("CFLAGS={0} CXXFLAGS={0} LDFLAGS={1}",
                                                    quote_word(quote_words(variant.flags.compile)),
                                                    quote_word(quote_words(variant.flags.link)));
  xml.add("  <System>\n    <Identifier>{}</Identifier>\n    <Hardware>{}</Hardware>\n"
          "    <Software>{}</Software>\n    <User></User>\n    <TimeStamp>{}</TimeStamp>\n"
          "    <Notes></Notes>\n    <JSON>{}</JSON>\n  </System>\n",
          identifier_of(variant.name), join(lists["Hardware"], ", "), join(lists["Software"], ", "),
          time_stamp(origin.started), json_text(json));
}

} // namespace flagcost::report::pts
