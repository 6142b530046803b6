#include "audit/policy/matching.hpp"

#include "audit/mitigations/languages.hpp"

#include <fnmatch.h>

namespace flagcost::policy {
namespace {

bool fits(const std::string& pattern, const std::string& text) {
  return pattern == text || fnmatch(pattern.c_str(), text.c_str(), 0) == 0;
}

// A pattern without a slash or a ! describes the file's name. Any other may describe the whole
// path, the path inside the input or any container, or the path from a container's name on.
bool fits_one_path(const std::string& pattern, const std::string& path, const std::string& name) {
  if (pattern.find_first_of("/!") == std::string::npos) {
    return fits(pattern, binary::file_name_of(path));
  }
  Strings texts{path, name};
  for (std::size_t at = 0; (at = path.find('!', at)) != std::string::npos; ++at) {
    texts.push_back(path.substr(at + 1));
    if (contains(pattern, "!")) {
      texts.push_back(path.substr(path.rfind('/', at) + 1));
    }
  }
  return std::ranges::any_of(texts, [&](const std::string& text) {
    return fits(pattern, text) || fits(pattern, "/" + text) || fits(pattern, "./" + text);
  });
}

// A pattern need not have the member of an archive, or the types of a C++ function. Only a
// template's name starts with the type of its result.
bool fits_function(const Strings& patterns, const std::string& function) {
  const std::string bare = audit::bare_name(function);
  const std::string before_types = bare.substr(0, bare.find_first_of("<("));
  return std::ranges::any_of(patterns, [&](const std::string& pattern) {
    return fits(pattern, audit::without_clone_suffix(function)) || fits(pattern, bare) ||
           fits(pattern + "(*", bare) ||
           fits(pattern, before_types.substr(before_types.rfind(' ') + 1));
  });
}

// A requirement for usr/bin/* must hold too if the user names only tree/usr, or one file in it. So
// the file's name inside the input is also tried with more and more of the input's own path.
bool fits_with_input(const Strings& patterns, const std::string& path, const std::string& name) {
  const std::size_t input_end =
      path.ends_with("/" + name) ? path.size() - name.size() : path.find('!');
  for (auto at = path.find('/'); at < std::min(input_end, path.size());
       at = path.find('/', at + 1)) {
    if (fits_path(patterns, path, path.substr(at + 1))) {
      return true;
    }
  }
  return fits_path(patterns, path, name);
}

} // namespace

bool fits_path(const Strings& patterns, const std::string& path, const std::string& name) {
  return patterns.empty() || std::ranges::any_of(patterns, [&](const std::string& pattern) {
           return fits_one_path(pattern, path, name);
         });
}

bool names_mitigation(const Waiver& waiver, const std::string& mitigation) {
  return waiver.mitigations.empty() || contains(waiver.mitigations, mitigation);
}

bool excuses(const Waiver& waiver, const std::string& function, Language language) {
  return (waiver.functions.empty() || fits_function(waiver.functions, function)) &&
         (waiver.languages.empty() || contains(waiver.languages, name_of(language)));
}

bool excuses_file(const Waiver& waiver, const audit::FileAudit& file) {
  return waiver.functions.empty() &&
         (waiver.languages.empty() || contains(waiver.languages, name_of(file.main_language)));
}

bool applies_to(const Requirement& requirement, const std::string& path, const std::string& name,
                const audit::FileAudit& file) {
  const Languages chosen = languages_named(requirement.languages);
  return fits_with_input(requirement.paths, path, name) &&
         (requirement.architecture.empty() ||
          requirement.architecture ==
              (file.has_decoder ? file.architecture : other_architectures)) &&
         (!requirement.is_only_for_programs || file.kind == binary::BinaryKind::executable) &&
         (file.languages.empty() ||
          std::ranges::any_of(file.languages, [&](Language one) { return chosen.contains(one); }));
}

Languages languages_asked(const Requirement& requirement, const audit::FileAudit& file) {
  Languages languages = languages_named(requirement.languages);
  std::erase_if(languages, [&](Language language) {
    return requirement.is_from_variant && requirement.languages.empty() &&
           (audit::is_optional_in(language, requirement.mitigation) ||
            (file.is_toolchain_runtime && audit::is_optional_in_runtime(requirement.mitigation)));
  });
  return languages;
}

} // namespace flagcost::policy
