#include "audit/policy/ratchet.hpp"

#include "audit/diff/pairing.hpp"
#include "base/support/terminal.hpp"

namespace flagcost::policy {
namespace {

// The counts of an absent mitigation are not recorded.
bool has_improved(const AcceptedFinding& before, const AcceptedFinding& now) {
  return (before.proofs == 0 && now.proofs > 0) ||
         (before.coverage.verdict == now.coverage.verdict &&
          now.coverage.unprotected_sites() < before.coverage.unprotected_sites());
}

} // namespace

Ratchet::Ratchet(std::optional<Baseline> baseline, const inventory::Inventory& inventory,
                 bool has_several_inputs)
    : _baseline(std::move(baseline)) {
  const auto add = [&](const std::string& path, const std::string& name) {
    _files[path].name = printable(has_several_inputs || name.empty() ? path : name);
  };
  for (const inventory::Member& member : inventory.members) {
    add(member.path, member.name);
  }
  for (const inventory::Unaudited& file : inventory.unaudited) {
    if (file.kind != inventory::Unaudited::Kind::debug_file) {
      add(file.path, file.name);
    }
  }
  // A program that is named by itself may have any name, as for `diff`.
  const bool is_single = _files.size() == 1 && inventory.inputs.empty();
  if (_baseline && is_single && _baseline->files.size() == 1) {
    _files.begin()->second.before = _baseline->files.data();
  } else if (_baseline) {
    const auto partners = diff::pair_paths(transformed(_baseline->files, &AcceptedFile::path),
                                           names_of(std::views::values(_files)));
    for (auto partner = partners.begin(); Known & file : std::views::values(_files)) {
      file.before = *partner ? &_baseline->files[**partner] : nullptr;
      ++partner;
    }
  }
}

Strings Ratchet::mitigations_of(const std::string& path) const {
  const AcceptedFile* before = _files.at(path).before;
  return before ? transformed(std::views::keys(before->findings),
                              [](const std::string& key) { return split(key, ' ').front(); })
                : Strings();
}

AcceptedFile& Ratchet::record_of(const std::string& path) {
  return _accepted.try_emplace(path, AcceptedFile{_files.at(path).name}).first->second;
}

Ratchet::Outcome Ratchet::judge(const std::string& path, const std::string& key,
                                const diff::Side& now) {
  const AcceptedFinding finding = accepted_from(now);
  Outcome outcome{.is_accepted = !_baseline};
  if (const AcceptedFile* file = _files.at(path).before; file && file->findings.contains(key)) {
    const AcceptedFinding& before = file->findings.at(key);
    const auto [loss, doubt] = assess(before, now);
    outcome = {!loss && doubt.empty(), before.coverage.summary(),
               loss.value_or(diff::Loss()).functions};
    if (!outcome.is_accepted || !has_improved(before, finding)) {
      _needed.insert(&before);
    }
  }
  if (outcome.is_accepted) {
    // Two requirements may ask the same of different parts of the file.
    AcceptedFinding& recorded = record_of(path).findings.try_emplace(key, finding).first->second;
    if (finding.coverage.unprotected_sites() > recorded.coverage.unprotected_sites()) {
      recorded = finding;
    }
  }
  return outcome;
}

bool Ratchet::accepts(const inventory::Unaudited& file) {
  const AcceptedFile* before = _files.at(file.path).before;
  const bool is_known = before && diff::without_versions(before->not_audited) ==
                                      diff::without_versions(printable(file.reason));
  if (file.kind != inventory::Unaudited::Kind::skipped || (_baseline && !is_known)) {
    return false;
  }
  _needed.insert(before ? &before->not_audited : nullptr);
  record_of(file.path).not_audited = file.reason;
  return true;
}

// A file without findings is listed too if it could later be taken for one that has some.
std::vector<AcceptedFile>
Ratchet::accepted(const std::function<bool(const std::string& key)>& keeps) const {
  const auto likeness = [](const std::string& name) {
    return diff::without_versions(binary::file_name_of(name));
  };
  std::map<std::string, AcceptedFile> files;
  std::set<std::string> listed;
  for (auto [path, file] : _accepted) {
    std::erase_if(file.findings, [&](const auto& one) { return !keeps(one.first); });
    if (!file.findings.empty() || !file.not_audited.empty()) {
      listed.insert(likeness(file.path));
      files[path] = file;
    }
  }
  for (const auto& [path, file] : _files) {
    if (listed.contains(likeness(file.name))) {
      files.try_emplace(path, AcceptedFile{file.name});
    }
  }
  return transformed(std::views::values(files), std::identity());
}

Strings Ratchet::slack(const Strings& checked) const {
  std::set<const AcceptedFile*> paired;
  for (const Known& file : std::views::values(_files)) {
    paired.insert(file.before);
  }
  Strings names;
  for (const AcceptedFile& file :
       _baseline ? std::span(_baseline->files) : std::span<const AcceptedFile>()) {
    for (const auto& [key, finding] : file.findings) {
      if (!_needed.contains(&finding) && contains(checked, split(key, ' ').front())) {
        names.push_back(fmt::format("{} in {}{}", key, file.path,
                                    paired.contains(&file) ? "" : " (not among these files)"));
      }
    }
    if (!file.not_audited.empty() && !_needed.contains(&file.not_audited)) {
      names.push_back(file.path);
    }
  }
  return names;
}

} // namespace flagcost::policy
