#include "base/support/installation.hpp"
#include "results/compare/compare.hpp"
#include "results/compare/phoronix/composite.hpp"

#include <set>

namespace flagcost::compare {
namespace phoronix {
namespace {

// The fields of a <Result> that tell one row from another.
struct RowKey {
  std::string title;
  std::string test; // without its patch version
  std::string version;
  std::string arguments;
  std::string description;
  std::string unit;
  Better better = Better::lower;

  auto operator<=>(const RowKey&) const = default;
};

// A row that has been read. It enters the table once all columns are known.
struct PendingRow {
  RowKey key;
  std::map<std::size_t, Entry> entries; // by column
  bool in_means = true;
};

// One of the texts must not be empty.
std::string first_given(const Strings& texts) {
  return without(texts, {""}).front();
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
    _names_tests = !root.select_node("Result[normalize-space(Identifier)]").node().empty();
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
    for (auto& result : _results) {
      add_row(result);
    }
    // A System that names none of the others as its baseline is compared with the first.
    for (auto& variant : _table.study.variants) {
      if (!_columns.contains(variant.baseline)) {
        variant.baseline = _table.study.variants.front().name;
      }
    }
    add_notes(_skipped);
    add_notes(_notes);
    return std::move(_table);
  }

private:
  using TitlesByNote = std::map<std::string, std::set<std::string>>;

  // Calls `read`, and blames the node if the JSON in it lacks a member or has one of the wrong
  // type.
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

  // Finds or adds the column of a <System> or an <Entry>. An entry may name a System that the file
  // does not describe.
  std::size_t column_of(const pugi::xml_node& node) {
    const std::string identifier = _document.text(node, "Identifier");
    if (identifier.empty()) {
      _document.refuse(node, fmt::format("this <{}> has no <Identifier>; give it its System's name",
                                         node.name()));
    }
    if (_columns.emplace(identifier, _columns.size()).second) {
      const bool described = std::string_view(node.name()) == "System";
      read_system(_document, described ? node : pugi::xml_node(), identifier, _table);
      _table.result_sets.back().file = _file.string();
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

  RowKey key_of(const pugi::xml_node& result) const {
    const auto text = [&](const char* name) { return _document.text(result, name); };
    std::string test = _is_export ? "" : text("Identifier");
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

  // The suite gives no Identifier to what it adds to its tests: the readings of sensors and
  // counters, which also have a Parent, and its own means. Some other programs never write one.
  bool is_test(const pugi::xml_node& result) const {
    return !_document.text(result, "Identifier").empty() ||
           (!_names_tests && _document.text(result, "Parent").empty());
  }

  // A test without a number says PASS or FAIL, perhaps in a list, or has no Value if it broke down.
  void note_failures(const pugi::xml_node& result, const RowKey& key) {
    for (const auto& entry : result.select_nodes("Data/Entry")) {
      const std::string value = _document.text(entry.node(), "Value");
      if (value.empty() || contains("," + replace_all(value, " ", "") + ",", ",FAIL,")) {
        const std::size_t column = column_of(entry.node());
        _table.result_sets[column].failed_tests.push_back({key.title, key.description});
      }
    }
  }

  void read_result(const pugi::xml_node& node) {
    const RowKey key = key_of(node);
    const std::string format = _document.text(node, "DisplayFormat");
    const bool directed = contains(Strings{"HIB", "LIB"}, _document.text(node, "Proportion"));
    if (!directed || (!format.empty() && format != "BAR_GRAPH")) {
      const std::string kind = directed ? format : "no direction";
      _skipped["results that give no slowdown (" + kind + ") are left out"].insert(key.title);
      if (is_test(node)) {
        note_failures(node, key);
      }
      return;
    }
    std::map<std::size_t, Entry> entries;
    for (const auto& data : node.children("Data")) {
      for (const auto& entry : data.children("Entry")) {
        read_into(entries, entry, key);
      }
    }
    // Results with the same key share a row as long as they are of different Systems.
    const auto same = _rows.find(key);
    if (same != _rows.end() && std::ranges::none_of(entries, [&](const auto& entry) {
          return _results[same->second].entries.contains(entry.first);
        })) {
      _results[same->second].entries.merge(entries);
      return;
    }
    _rows[key] = _results.size();
    _results.push_back({key, std::move(entries), is_test(node)});
    check_size(node);
  }

  void read_into(std::map<std::size_t, Entry>& entries, const pugi::xml_node& node,
                 const RowKey& key) {
    const std::size_t column = column_of(node);
    guarded(node, [&] {
      Entry entry =
          read_entry(_document, node, {.better = key.better}, _table.study.settings.precision);
      const auto [first, is_new] = entries.try_emplace(column, entry);
      if (!is_new) {
        const auto shown = [](const Cell& cell) {
          return cell.has_value() ? fmt::format("{}", cell.value) : "no value";
        };
        _notes["a System stands twice in one result, and only its first entry is shown"].insert(
            fmt::format("{} {} under {} ({}, then {})", key.title, key.description,
                        _table.columns[column].title, shown(first->second.cell),
                        shown(entry.cell)));
      }
    });
  }

  Subtable& section_of(const RowKey& key) {
    const auto [found, is_new] = _sections.emplace(key.title, _table.subtables.size());
    if (is_new) {
      const std::string version(trim(key.test + " " + key.version));
      const BuildSummary build{.record = {.status = Status::ok}};
      _table.subtables.push_back({.workload = {.name = key.title,
                                               .family = split(key.title, ':').front(),
                                               .check = {.whole_stdout = false},
                                               .provenance = {_is_export ? "" : version, version}},
                                  .builds = std::vector(_table.columns.size(), build)});
    }
    return _table.subtables[found->second];
  }

  // Names a row by its description, and adds as much as it takes to tell it from the other rows.
  std::string name_of_row(const RowKey& key) {
    const std::string plain = first_given({key.description, key.arguments, key.unit, "result"});
    const auto is_free = [&](const std::string& name) {
      return _names.insert({key.title, name, key.unit}).second;
    };
    const RowKey& first =
        _first_named.emplace(Strings{key.title, plain, key.unit}, key).first->second;
    std::string name = plain;
    for (const auto part : {&RowKey::arguments, &RowKey::version, &RowKey::test}) {
      name += key.*part == first.*part ? "" : " [" + key.*part + "]";
    }
    const std::string stem = name;
    for (std::size_t& number = _repeats[{key.title, stem}]; !is_free(name);) {
      name = fmt::format("{} #{}", stem, ++number + 1);
    }
    return name;
  }

  void add_row(PendingRow& result) {
    const RowKey& key = result.key;
    Row row{.metric = {name_of_row(key), key.unit, key.better},
            .cells = std::vector(_table.columns.size(), Cell{.absent = true}),
            .in_means = result.in_means};
    if (!_is_export) {
      row.identity = fmt::format("{} [{}]", key.description,
                                 trim(join({key.arguments, key.test, key.version}, " ")));
      if (const std::size_t number = ++_uses[key]; number > 1) {
        row.identity += fmt::format(" #{}", number);
      }
    }
    for (auto& [column, entry] : result.entries) {
      row.cells[column] = std::move(entry.cell);
      if (!entry.note.empty()) {
        _notes[entry.note].insert(key.title);
      }
    }
    for (const auto& [column, entry] : result.entries) {
      const auto baseline = _columns.find(_table.study.variants[column].baseline);
      if (baseline == _columns.end() || row.cells[baseline->second].value != entry.baseline_value) {
        row.cells[column].slowdown.reset();
      }
    }
    section_of(key).rows.push_back(std::move(row));
  }

  void add_notes(const TitlesByNote& notes) {
    for (const auto& [note, titles] : notes) {
      _table.input_notes.push_back(join({titles.begin(), titles.end()}, ", ") + ": " + note);
    }
  }

  fs::path _file;
  Composite _document;
  Table _table{.finished = true};
  bool _is_export = false;   // flagcost wrote the file, so its rows are matched by their names
  bool _names_tests = false; // some result has an Identifier
  std::map<std::string, std::size_t> _columns; // by the System's identifier
  std::vector<PendingRow> _results;
  std::map<RowKey, std::size_t> _rows;          // the last of `_results` with each key
  std::map<std::string, std::size_t> _sections; // by the results' title
  std::map<RowKey, std::size_t> _uses;          // how many rows have each key
  std::map<Strings, RowKey> _first_named;       // the first row with each title, name and unit
  std::map<Strings, std::size_t> _repeats;      // the last number that was added to each name
  std::set<Strings> _names;                     // the titles, names and units that are taken
  TitlesByNote _skipped;
  TitlesByNote _notes;
};

} // namespace
} // namespace phoronix

Table read_pts(const fs::path& file) {
  return phoronix::Reader(file).read();
}

} // namespace flagcost::compare
