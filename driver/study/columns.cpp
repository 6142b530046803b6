#include "study/columns.hpp"

#include "host/speculation.hpp"
#include "support/error.hpp"
#include "support/hash.hpp"
#include "support/parallel.hpp"

#include <algorithm>

namespace flagcost::study {
namespace {

class ColumnMaker {
public:
  ColumnMaker(const recipe::Catalogue& catalogue, const recipe::Study& study, std::string compiler)
      : _catalogue(catalogue), _study(study), _compiler(std::move(compiler)) {
    toolchain(_compiler); // a wrong --cc is a mistake, and not an unsupported variant
  }

  Column make(const recipe::Variant& variant) {
    const std::string own_compiler = recipe::compiler_of(_catalogue, variant);
    Column column{.record = {.name = variant.name,
                             .description = variant.description,
                             .recipe = variant.text}};
    try {
      column.toolchain = toolchain(own_compiler.empty() ? _compiler : own_compiler);
    } catch (const Error& error) {
      column.flags.unsupported = error.what();
      return column;
    }
    const recipe::FlagSet common = recipe::resolve(_study, column.toolchain->dialect);
    recipe::FlagSet& flags = column.flags;
    flags = recipe::resolve(_catalogue, variant, column.toolchain->dialect);
    flags.flags.insert(flags.flags.begin(), common.flags.begin(), common.flags.end());
    flags.link_flags.insert(flags.link_flags.begin(), common.link_flags.begin(),
                            common.link_flags.end());

    VariantRecord& record = column.record;
    record.compiler = column.toolchain->version;
    record.compiler_path = column.toolchain->c_compiler.string();
    record.assembler = column.toolchain->assembler_version;
    record.linker = column.toolchain->linker_version;
    record.flags = flags.flags;
    record.link_flags = flags.link_flags;
    record.mitigations = flags.mitigations;
    record.settings = flags.settings;
    for (const auto& source : flags.link_sources) {
      record.link_texts.emplace_back(source.filename().string(), read_file(source));
      record.link_sources.push_back(
          fmt::format("{} (SHA-256 {:.12})", source.filename().string(), sha256_of_file(source)));
    }
    return column;
  }

private:
  std::shared_ptr<const build::Toolchain> toolchain(const std::string& name) {
    if (!_toolchains.contains(name)) {
      _toolchains[name] = std::make_shared<const build::Toolchain>(build::find_toolchain(name));
    }
    return _toolchains[name];
  }

  const recipe::Catalogue& _catalogue;
  const recipe::Study& _study;
  std::string _compiler;
  std::map<std::string, std::shared_ptr<const build::Toolchain>> _toolchains;
};

// `gcc` and `gcc-12` may be one compiler.
bool same_compiler(const Column& a, const Column& b) {
  return a.toolchain && b.toolchain &&
         fs::equivalent(a.toolchain->c_compiler, b.toolchain->c_compiler);
}

} // namespace

std::vector<Column> make_columns(const recipe::Catalogue& catalogue, const recipe::Study& study,
                                 const std::vector<recipe::Variant>& variants,
                                 const std::string& compiler, unsigned jobs) {
  ColumnMaker maker(catalogue, study, compiler);
  std::vector<Column> columns;
  for (const auto& variant : variants) {
    Column column = maker.make(variant);
    const auto first_alike = std::ranges::find_if(
        columns, [&](const Column& other) { return same_compiler(other, column); });
    if (first_alike != columns.end()) {
      column.record.baseline = first_alike->record.name;
    } else if (columns.empty() || !column.toolchain) {
      column.record.baseline = variants.front().name;
    } else {
      recipe::Variant baseline = variants.front();
      baseline.compiler = recipe::compiler_of(catalogue, variant);
      baseline.name = split(baseline.name, '@').front();
      baseline.name += baseline.compiler.empty() ? "" : "@" + baseline.compiler;
      baseline.compiler = baseline.compiler.empty() ? compiler : baseline.compiler;
      if (baseline.name == variants.front().name) { // its recipe names its compiler
        baseline.name += "@" + baseline.compiler;
      }
      column.record.baseline = baseline.name;
      if (baseline.name != variant.name) {
        columns.push_back(maker.make(baseline));
        columns.back().record.baseline = baseline.name;
      }
    }
    const auto named_alike = std::ranges::find_if(
        columns, [&](const Column& other) { return other.record.name == variant.name; });
    if (named_alike == columns.end()) { // else it is a baseline that was added above
      columns.push_back(std::move(column));
    }
  }

  parallel_for(columns.size(), jobs, [&](std::size_t index) {
    Column& column = columns[index];
    if (column.toolchain) {
      column.flags.unsupported = build::probe(*column.toolchain, column.flags).value_or("");
    }
    if (column.flags.unsupported.empty()) {
      column.flags.unsupported = why_settings_unsupported(column.flags.settings).value_or("");
    }
  });
  return columns;
}

std::vector<Column> columns_of_ready_builds(const recipe::Catalogue& catalogue,
                                            const Strings& ready_builds) {
  std::vector<Column> columns;
  Strings names;
  for (const auto& argument : ready_builds) {
    const auto equals = argument.find('=');
    if (equals == std::string::npos || equals == 0 || equals + 1 == argument.size()) {
      fail("--prebuilt: write it as NAME=DIR, not '{}'", argument);
    }
    const std::string name = argument.substr(0, equals);
    const fs::path folder = argument.substr(equals + 1);
    recipe::check_name(name);
    if (contains(names, name)) {
      fail("--prebuilt: '{}' is named twice; rename one", name);
    }
    if (!fs::is_directory(folder)) {
      fail("--prebuilt: {} is not a folder; name the one that holds the programs", folder.string());
    }
    names.push_back(name);
    Column column{.record = {.name = name,
                             .baseline = names.front(),
                             .prebuilt = folder.string(),
                             .requested = true},
                  .ready_build = fs::canonical(folder)};
    const auto& known = catalogue.all().variants;
    if (const auto like = std::ranges::find(known, name, &recipe::Variant::name);
        like != known.end()) {
      const recipe::FlagSet by_gcc = recipe::resolve(catalogue, *like, {"gcc"});
      column.record.mitigations = by_gcc.unsupported.empty()
                                      ? by_gcc.mitigations
                                      : recipe::resolve(catalogue, *like, {"clang"}).mitigations;
    }
    columns.push_back(std::move(column));
  }
  return columns;
}

} // namespace flagcost::study
