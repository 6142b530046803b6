#include "base/recipe/catalogue.hpp"

#include "base/recipe/options.hpp"
#include "base/recipe/variables.hpp"
#include "base/support/shell_words.hpp"

namespace flagcost::recipe {
namespace {

template <typename Definition>
void add_or_replace(std::vector<Definition>& all, const std::vector<Definition>& more) {
  for (const auto& definition : more) {
    const auto found = std::ranges::find(all, definition.name, &Definition::name);
    (found == all.end() ? all.emplace_back() : *found) = definition;
  }
}

template <typename Definition>
const Definition& look_up(const std::vector<Definition>& all, const Reference& wanted,
                          std::string_view kind) {
  require_known(wanted.name, names_of(all), "{}: unknown {} '{}'", wanted.place, kind, wanted.name);
  return *find_by(all, wanted.name, &Definition::name);
}

// Variables come first, as in a shell. The flags for rustc are known by their form.
Spellings spellings_of_words(const Strings& words) {
  Spellings spellings{{"", {}}};
  const auto flags = std::ranges::find_if_not(words, is_variable);
  for (const std::string& word : std::ranges::subrange(words.begin(), flags)) {
    add_setting(spellings[""].settings,
                read_variable(name_of_variable(word), value_of_variable(word), fs::current_path()));
  }
  for (const std::string& flag : rust_options({flags, words.end()})) {
    if (is_for_rustc(flag)) {
      spellings[rust_key].rust_flags.push_back(flag);
    } else {
      spellings[""].flags.push_back(flag);
    }
  }
  return spellings;
}

// Reads NAME=FLAGS or NAME@COMPILER=FLAGS.
VariantRecipe variant_from_flags(const Reference& expression, std::size_t equals) {
  const std::string flags = expression.name.substr(equals + 1);
  const Strings head = split(expression.name.substr(0, equals), '@');
  return with_place(expression.place, [&] {
    check_name(head.front());
    return VariantRecipe{.name = join(head, "@"),
                         .compiler = head.size() > 1 ? head.back() : "",
                         .spellings = spellings_of_words(split_words(flags)),
                         .text = expression.name,
                         .stem = head.front(),
                         .is_from_flags = true};
  });
}

// Users may write openssf-cet for openssf~cet. Names have hyphens of their own, so that is no
// syntax.
void refuse_minus_sign(const Reference& wanted, const std::vector<VariantRecipe>& variants) {
  if (const Strings names = names_of(variants);
      contains(names, wanted.name) || nearest(wanted.name, names)) {
    return;
  }
  for (const auto& set : std::views::reverse(variants)) {
    if (!set.includes.empty() && wanted.name.starts_with(set.name + "-")) {
      fail("{}: unknown variant '{}'; for a set without one of its parts, write {}~{}",
           wanted.place, wanted.name, set.name, wanted.name.substr(set.name.size() + 1));
    }
  }
}

} // namespace

Catalogue::Catalogue(const fs::path& built_in, Strings mitigations)
    : _mitigations(std::move(mitigations)) {
  for (const auto& path : files_below(built_in)) {
    if (path.extension() == ".toml") {
      add_file(path);
    }
  }
}

Definitions Catalogue::add_file(const fs::path& path) {
  Definitions file = read_recipe_file(path, _mitigations);
  add_or_replace(_all.variants, file.variants);
  add_or_replace(_all.workloads, file.workloads);
  add_or_replace(_all.studies, file.studies);
  add_or_replace(_all.candidates, file.candidates);
  for (const auto& [name, library] : file.libraries) {
    _all.libraries[name] = library;
  }
  for (const auto& [flag, mitigations] : file.implications) {
    _all.implications[flag] = mitigations;
  }
  return file;
}

void Catalogue::add(const std::vector<VariantRecipe>& variants) {
  add_or_replace(_all.variants, variants);
}

const StudyRecipe& Catalogue::study(const Reference& name) const {
  return look_up(_all.studies, name, "study");
}

const VariantRecipe& Catalogue::variant(const Reference& name) const {
  return look_up(_all.variants, name, "variant");
}

Workload Catalogue::workload_from_expression(const Reference& expression) const {
  const std::string& text = expression.name;
  const auto colon = contains(text, "=") ? text.rfind(':', text.find('=')) : std::string::npos;
  Workload result = look_up(_all.workloads, {text.substr(0, colon), expression.place}, "workload");
  if (colon != std::string::npos) {
    for (const auto& choice : split(text.substr(colon + 1), ':')) {
      choose_value(result, {choice, expression.place});
    }
  }
  return result;
}

VariantRecipe Catalogue::variant_from_expression(const Reference& expression) const {
  const std::string& text = expression.name;
  if (text.starts_with('-')) {
    fail("{}: flags need a name; write it as 'mine={}'", expression.place, text);
  }
  if (split(text, '=').front().ends_with('@')) {
    fail("{}: '{}' names no compiler after the @", expression.place, text);
  }
  // A ~ starts a part to take out only after a known name, since a name may have one of its own.
  const auto is_known = [&](const std::string& name) {
    return find_by(_all.variants, name, &VariantRecipe::name) != nullptr;
  };
  const auto equals = text.find('=');
  const bool takes_part_out = text.find('~') < std::min(equals, text.find('@')) &&
                              is_known(text.substr(0, text.find_first_of("+~")));
  if (equals != std::string::npos && !takes_part_out) {
    return variant_from_flags(expression, equals);
  }
  if (const std::string first = split(text, ',').front();
      first != text && !is_known(text) && is_known(first)) {
    fail("{}: '{}' is no variant; name each by itself, or join them into one with +",
         expression.place, text);
  }
  const auto at = text.find('@');
  VariantRecipe result;
  std::vector<Reference> unwanted;
  for (const auto& term : split(text.substr(0, at), '+')) {
    const Strings names = is_known(term) ? Strings{term} : split(term, '~');
    refuse_minus_sign({names.front(), expression.place}, _all.variants);
    result.includes.push_back({variant({names.front(), expression.place}).name, expression.place});
    for (const auto& name : std::views::drop(names, 1)) {
      unwanted.push_back({name, expression.place});
    }
  }
  result.defined_as = join(names_of(result.includes), "+");
  if (result.includes.size() == 1) {
    result = variant(Reference(result.includes.front()));
  }
  append(result.without, unwanted);
  if (!unwanted.empty() && !result.description.empty()) {
    result.description += "; without " + join(names_of(unwanted), ", ");
  }
  result.name = text;
  result.stem = text.substr(0, at);
  if (at != std::string::npos) {
    result.compiler = text.substr(at + 1);
  }
  return result;
}

void check_candidates(const std::vector<CandidateRecipe>& candidates) {
  for (const auto& candidate : candidates) {
    for (const auto& name : candidate.needs) {
      look_up(candidates, name, "candidate");
    }
    for (const auto& name : candidate.includes) {
      if (!look_up(candidates, name, "candidate").includes.empty()) {
        fail("{}: '{}' includes candidates itself; name those here too, and take them out of it",
             name.place, name.name);
      }
    }
  }
}

bool names_recipe_file(std::string_view argument) {
  const std::string_view head = argument.substr(0, argument.find_first_of("=@"));
  return contains(head, "/") || (argument.ends_with(".toml") && !contains(argument, "="));
}

} // namespace flagcost::recipe
