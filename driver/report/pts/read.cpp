#include "report/pts/entry.hpp"
#include "report/pts/pts.hpp"
#include "report/pts/system.hpp"
#include "support/error.hpp"
#include "support/installation.hpp"

#include <algorithm>
#include <set>

namespace flagcost::report {
namespace pts {
namespace {

// What tells one row from another.
struct Identity {
  std::string title;
  std::string test; // without its patch version
  std::string version;
  std::string arguments;
  std::string description;
  std::string unit;
  Better better = Better::lower;

  auto operator<=>(const Identity&) const = default;
};

struct Result {
  Identity identity;
  std::map<std::size_t, Entry> entries; // by column
};

std::string first_given(const Strings& texts) {
  const auto found =
      std::ranges::find_if(texts, [](const std::string& text) { return !text.empty(); });
  return found == texts.end() ? "" : *found;
}

class Reader {
public:
  explicit Reader(const fs::path& file) : _file(file), _document(file) {}

  Table read() {
    const pugi::xml_node root = _document.root();
    const pugi::xml_node generated = root.child("Generated");
    _table.study = {.name =
                        first_given({_document.text(generated, "Title"), _file.stem().string()}),
                    .started = _document.text(generated, "LastModified"),
                    .program_version = std::string(program_version())};
    _is_export = _document.text(generated, "TestClient").starts_with("flagcost ");
    for (const auto& system : root.children("System")) {
      guarded(system, [&] { column_of(system); });
    }
    for (const auto& result : root.children("Result")) {
      read_result(result);
    }
    if (_results.empty() || _table.columns.empty()) {
      fail("{} has no results{}; {}", _file.string(),
           _skipped.empty() ? "" : " that are single numbers",
           _skipped.empty() ? "it may be from a run that was interrupted"
                            : "there is nothing to compare");
    }
    set_baselines();
    for (auto& result : _results) {
      add_row(result);
    }
    add_remarks();
    for (auto& origin : _table.origins) {
      origin.file = _file.string();
    }
    return std::move(_table);
  }

private:
  void guarded(const pugi::xml_node& node, const auto& read) const {
    try {
      read();
    } catch (const Json::exception& error) {
      _document.refuse(
          node,
          fmt::format(
              "the JSON that flagcost wrote is damaged ({}); remove it, or export the file again",
              error.what()));
    }
  }

  // Of a <System>, or of an <Entry>, which may name one that the file does not describe.
  std::size_t column_of(const pugi::xml_node& node) {
    const std::string identifier = _document.text(node, "Identifier");
    if (identifier.empty()) {
      _document.refuse(node, fmt::format("this <{}> has no <Identifier>; give it its System's name",
                                         node.name()));
    }
    if (!_columns.contains(identifier)) {
      const bool described = std::string_view(node.name()) == "System";
      _columns[identifier] =
          read_system(_document, described ? node : pugi::xml_node(), identifier, _table);
      check_size(node);
    }
    return _columns[identifier];
  }

  void check_size(const pugi::xml_node& node) const {
    if (_columns.size() > most_columns || _columns.size() * _results.size() > most_cells) {
      _document.refuse(node,
                       fmt::format("a table has at most {} columns and {} cells; split the file",
                                   most_columns, most_cells));
    }
  }

  Identity identity_of(const pugi::xml_node& result) const {
    const auto text = [&](const char* name) { return _document.text(result, name); };
    std::string test = text("Identifier");
    if (const auto dot = test.rfind('.');
        dot != std::string::npos && test.find('.', test.rfind('-')) < dot) {
      test.erase(dot);
    }
    return {first_given({text("Title"), test, "untitled"}),
            test,
            text("AppVersion"),
            text("Arguments"),
            text("Description"),
            text("Scale"),
            text("Proportion") == "HIB" ? Better::higher : Better::lower};
  }

  void read_result(const pugi::xml_node& node) {
    const Identity identity = identity_of(node);
    const std::string format = _document.text(node, "DisplayFormat");
    const bool directed = contains(Strings{"HIB", "LIB"}, _document.text(node, "Proportion"));
    if (!directed || (!format.empty() && format != "BAR_GRAPH")) {
      _skipped[directed ? format : "no direction"].insert(identity.title);
      return;
    }
    std::map<std::size_t, Entry> entries;
    for (const auto& data : node.children("Data")) {
      for (const auto& entry : data.children("Entry")) {
        read_into(entries, entry, identity);
      }
    }
    // Results of one identity share a row as long as they are of different Systems.
    const auto same = _rows.find(identity);
    if (same != _rows.end() && std::ranges::none_of(entries, [&](const auto& entry) {
          return _results[same->second].entries.contains(entry.first);
        })) {
      _results[same->second].entries.merge(entries);
      return;
    }
    _rows[identity] = _results.size();
    _results.push_back({identity, std::move(entries)});
    check_size(node);
  }

  void read_into(std::map<std::size_t, Entry>& entries, const pugi::xml_node& node,
                 const Identity& identity) {
    const std::size_t column = column_of(node);
    guarded(node, [&] {
      Entry entry =
          read_entry(_document, node, {.better = identity.better}, _table.study.settings.precision);
      const auto [first, is_new] = entries.try_emplace(column, entry);
      if (!is_new) {
        const auto shown = [](const Cell& cell) {
          return cell.status == Status::ok ? fmt::format("{}", cell.value) : "no value";
        };
        _about["a System stands twice in one result, and only its first entry is shown"].insert(
            fmt::format("{} {} under {} ({}, then {})", identity.title, identity.description,
                        _table.columns[column].title, shown(first->second.cell),
                        shown(entry.cell)));
      }
    });
  }

  // A System that names none of the others as its baseline goes with the first.
  void set_baselines() {
    for (auto& variant : _table.study.variants) {
      _knows_baseline.push_back(_columns.contains(variant.baseline));
      variant.baseline =
          _knows_baseline.back() ? variant.baseline : _table.study.variants.front().name;
    }
  }

  Section& section_of(const Identity& identity) {
    const auto [found, is_new] = _sections.emplace(identity.title, _table.sections.size());
    if (is_new) {
      const std::string version(trim(identity.test + " " + identity.version));
      const BuildSummary build{.record = {.status = Status::ok}};
      _table.sections.push_back({.workload = {.name = identity.title,
                                              .check = {.whole_stdout = false},
                                              .provenance = {_is_export ? "" : version, version}},
                                 .builds = std::vector(_table.columns.size(), build)});
      _table.study.workloads.push_back(_table.sections.back().workload);
    }
    return _table.sections[found->second];
  }

  // The description, with as much more as it takes to tell the row from the others.
  std::string name_of_row(const Identity& identity) {
    const std::string plain =
        first_given({identity.description, identity.arguments, identity.unit, "result"});
    const auto is_free = [&](const std::string& name) {
      return _names.insert({identity.title, name, identity.unit}).second;
    };
    const Identity& first =
        _first_named.emplace(Strings{identity.title, plain, identity.unit}, identity).first->second;
    std::string name = plain;
    for (const auto part : {&Identity::arguments, &Identity::version, &Identity::test}) {
      name += identity.*part == first.*part ? "" : " [" + identity.*part + "]";
    }
    const std::string stem = name;
    for (std::size_t& number = _repeats[{identity.title, stem}]; !is_free(name);) {
      name = fmt::format("{} #{}", stem, ++number + 1);
    }
    return name;
  }

  void add_row(Result& result) {
    const Identity& identity = result.identity;
    Row row{.metric = {name_of_row(identity), identity.unit, identity.better},
            .cells = std::vector(_table.columns.size(), Cell{.absent = true})};
    if (!_is_export) {
      row.identity =
          fmt::format("{} [{}]", identity.description,
                      trim(join({identity.arguments, identity.test, identity.version}, " ")));
      if (const std::size_t number = ++_uses[identity]; number > 1) {
        row.identity += fmt::format(" #{}", number);
      }
    }
    for (auto& [column, entry] : result.entries) {
      row.cells[column] = std::move(entry.cell);
      if (!entry.remark.empty()) {
        _about[entry.remark].insert(identity.title);
      }
    }
    for (const auto& [column, entry] : result.entries) {
      if (!_knows_baseline[column] ||
          row.cells[_table.baseline_of(column)].value != entry.baseline_value) {
        row.cells[column].slowdown.reset();
      }
    }
    section_of(identity).rows.push_back(std::move(row));
  }

  void add_remarks() {
    for (const auto& [kind, titles] : _skipped) {
      _table.remarks.push_back(fmt::format("{}: results that give no slowdown ({}) are left out",
                                           join({titles.begin(), titles.end()}, ", "), kind));
    }
    for (const auto& [remark, titles] : _about) {
      _table.remarks.push_back(
          fmt::format("{}: {}", join({titles.begin(), titles.end()}, ", "), remark));
    }
  }

  fs::path _file;
  Document _document;
  Table _table{.finished = true};
  bool _is_export = false; // then its rows go by their names
  std::map<std::string, std::size_t> _columns;
  std::vector<bool> _knows_baseline;
  std::vector<Result> _results;
  std::map<Identity, std::size_t> _rows; // the latest
  std::map<std::string, std::size_t> _sections;
  std::map<Identity, std::size_t> _uses;
  std::map<Strings, Identity> _first_named;
  std::map<Strings, std::size_t> _repeats;
  std::set<Strings> _names;
  std::map<std::string, std::set<std::string>> _skipped; // titles, by the kind of result
  std::map<std::string, std::set<std::string>> _about;   // titles, by remark
};

} // namespace
} // namespace pts

Table read_pts(const fs::path& file) {
  return pts::Reader(file).read();
}

} // namespace flagcost::report
