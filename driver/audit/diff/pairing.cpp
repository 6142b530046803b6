#include "audit/diff/pairing.hpp"

#include "audit/binary/binary.hpp"
#include "base/support/pattern.hpp"

#include <map>

namespace flagcost::diff {
namespace {

struct SplitPath {
  std::string words;
  Strings versions;
  std::string readable; // the words, with the numbers that nothing sets apart
};

SplitPath split_versions(std::string_view path) {
  // A hash, as wheels and git put it into names, or numbers with what may follow them.
  static const Pattern version(
      R"([-_.]?([0-9a-f]{8,}\b|v?\d+([-+._~]?()"
      R"(g?(?=[a-f]*\d)[0-9a-f]{7,}\b|\d+|(?i:rc|alpha|beta|snapshot)(\d+|\b)|)"
      R"((dev|pre|post|git|deb|bpo|build|ubuntu|dfsg|nmu|el|fc|b|p|r|u)\d+))*[a-z]?\b|\d+)|\.(gz|xz|zst)$)");
  SplitPath split;
  while (const auto found = version.find(path, 0)) {
    const auto start = static_cast<std::size_t>(found->data() - path.data());
    split.words += path.substr(0, start);
    split.versions.emplace_back(*found);
    const bool is_in_word = found->find_first_not_of("0123456789") == std::string_view::npos &&
                            start > 0 && path[start - 1] != '/';
    split.readable += path.substr(0, start + (is_in_word ? found->size() : 0));
    path.remove_prefix(start + found->size());
  }
  split.words += path;
  split.readable += path;
  return split;
}

// How alike two paths are: first by the number of versions that both have, as libfoo2.so.1 and
// libfoo2.so.3 have the 2, and then by the length of their common start and end.
std::pair<std::ptrdiff_t, std::ptrdiff_t> likeness(const std::string& a, const Strings& a_versions,
                                                   const std::string& b,
                                                   const Strings& b_versions) {
  return {
      std::ranges::count_if(a_versions, [&](auto& one) { return contains(b_versions, one); }),
      (std::ranges::mismatch(a, b).in1 - a.begin()) +
          (std::ranges::mismatch(std::views::reverse(a), std::views::reverse(b)).in1 - a.rbegin())};
}

struct Candidates {
  std::vector<std::size_t> olds;
  std::vector<std::size_t> news;
};

class Pairing {
public:
  Pairing(const Strings& old_paths, const Strings& new_paths)
      : partners(new_paths.size()), _old(old_paths), _new(new_paths), _is_taken(old_paths.size()) {}

  // Pairs those of the paths that are left and have the same key.
  void pair_by(std::string (*key)(std::string_view)) {
    std::map<std::string, Candidates> groups;
    for (std::size_t i = 0; i < _old.size(); ++i) {
      if (!_is_taken[i]) {
        groups[key(_old[i])].olds.push_back(i);
      }
    }
    for (std::size_t i = 0; i < _new.size(); ++i) {
      if (!partners[i]) {
        groups[key(_new[i])].news.push_back(i);
      }
    }
    for (const Candidates& group : std::views::values(groups)) {
      pair_likest(group);
    }
  }

  std::vector<std::optional<std::size_t>> partners;

private:
  void pair_likest(const Candidates& group) {
    // In a larger group, as of files that are named by hashes, any choice would be a guess.
    constexpr std::size_t most_choices = 250'000;
    if (group.olds.size() * group.news.size() > most_choices) {
      return;
    }
    const auto old_versions =
        transformed(group.olds, [&](std::size_t i) { return split_versions(_old[i]).versions; });
    std::multimap<std::pair<std::ptrdiff_t, std::ptrdiff_t>, std::pair<std::size_t, std::size_t>,
                  std::greater<>>
        choices;
    for (const std::size_t now : group.news) {
      const Strings versions = split_versions(_new[now]).versions;
      for (std::size_t i = 0; i < group.olds.size(); ++i) {
        choices.emplace(likeness(_old[group.olds[i]], old_versions[i], _new[now], versions),
                        std::pair(group.olds[i], now));
      }
    }
    for (const auto& [before, now] : std::views::values(choices)) {
      if (!_is_taken[before] && !partners[now]) {
        _is_taken[before] = true;
        partners[now] = before;
      }
    }
  }

  const Strings& _old;
  const Strings& _new;
  std::vector<bool> _is_taken; // for each old path
};

} // namespace

std::string without_versions(std::string_view path) {
  return split_versions(path).words;
}

std::string lasting_path(std::string_view path) {
  return split_versions(path).readable;
}

std::vector<std::optional<std::size_t>> pair_paths(const Strings& old_paths,
                                                   const Strings& new_paths) {
  Pairing pairing(old_paths, new_paths);
  pairing.pair_by([](std::string_view path) { return std::string(path); });
  pairing.pair_by(without_versions);
  pairing.pair_by(binary::file_name_of);
  pairing.pair_by(
      [](std::string_view path) { return without_versions(binary::file_name_of(path)); });
  return pairing.partners;
}

} // namespace flagcost::diff
