#include "report/labels.hpp"

#include <algorithm>
#include <cctype>

namespace flagcost::report {
namespace {

// "gcc-12.2" has the words gcc and 12.2.
Strings telling_words(std::string_view text) {
  std::string spaced = lower_case(text);
  std::ranges::replace_if(
      spaced, [](unsigned char c) { return std::isalnum(c) == 0 && c != '.' && c != '_'; }, ' ');
  Strings words = split(spaced, ' ');
  std::erase_if(words, [](const std::string& word) {
    return word.size() < 2 ||
           contains(Strings{"on", "off", "no", "not", "yes", "none", "auto", "default", "unknown"},
                    word);
  });
  return words;
}

// What only one of the two lists has.
Strings unshared(const Strings& one, const Strings& other) {
  Strings items = one;
  append(items, other);
  std::erase_if(
      items, [&](const std::string& item) { return contains(one, item) && contains(other, item); });
  return items;
}

class Labels {
public:
  Labels(const std::string& one, const std::string& other)
      : _whole{one, other}, _words(unshared(telling_words(one), telling_words(other))) {}

  bool explain(const std::string& name, const std::string& one, const std::string& other) const {
    if (name.ends_with("kernel parameters")) {
      return std::ranges::all_of(
          unshared(split(one, ' '), split(other, ' ')), [&](const std::string& parameter) {
            const Strings sides = split(parameter, '=');
            return parameter == "none" || mention(sides.front()) ||
                   contains(unshared({_whole[0]}, {_whole[1]}), sides.back());
          });
    }
    if (name == "smt" || name == "cpus online") {
      return mention("smt") || mention("nosmt") || mention("ht");
    }
    if (name.starts_with(vulnerability_prefix)) {
      return mention(name.substr(vulnerability_prefix.size()));
    }
    return mention(name) ||
           std::ranges::any_of(unshared(telling_words(one), telling_words(other)),
                               [&](const std::string& word) {
                                 return std::ranges::any_of(_words, [&](const std::string& own) {
                                   return word == own || word.starts_with(own + ".") ||
                                          word == "f" + own || word == "m" + own;
                                 });
                               });
  }

private:
  // Also where both have the word, as in "smt on" and "smt off".
  bool mention(const std::string& word) const {
    return _whole[0] != _whole[1] && std::ranges::any_of(_whole, [&](const std::string& label) {
             return contains(telling_words(label), word);
           });
  }

  Strings _whole;
  Strings _words;
};

} // namespace

Strings unexplained(const Side& one, const Side& other) {
  const Strings causes{"kernel parameters", "kernel", "microcode", "smt", "cpu"};
  const Labels labels(one.label, other.label);
  Strings names;
  Strings explained;
  for (const auto& [name, value] : one.facts) {
    if (const auto found = other.facts.find(name);
        found != other.facts.end() && found->second != value) {
      (labels.explain(name, value, found->second) ? explained : names).push_back(name);
    }
  }
  const bool caused = std::ranges::find_first_of(explained, causes) != explained.end();
  std::erase_if(names, [&](const std::string& name) {
    return (caused && name.starts_with(vulnerability_prefix)) ||
           (contains(explained, "cpu") && (name == "microcode" || name == "cpus online"));
  });
  return names;
}

} // namespace flagcost::report
