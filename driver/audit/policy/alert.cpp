#include "audit/policy/alert.hpp"

namespace flagcost::policy {
namespace {

std::string with_cause(const std::string& reason, const std::string& cause) {
  return cause.empty() ? reason : fmt::format("{}. Likely cause: {}", reason, cause);
}

Alert alert_for(const JudgedFile& file, const Finding& finding, const std::vector<Site>& sites,
                Level level) {
  Alert alert{.path = file.audit.path,
              .name = file.name,
              .mitigation = finding.mitigation,
              .level = level,
              .state = finding.summary(),
              .reason =
                  with_cause(sites.empty() ? finding.note : sites.front().reason, finding.cause),
              .package = file.package};
  alert.functions = audit::one_per_function(sites);
  std::erase_if(alert.functions, [](const Site& site) { return site.function.empty(); });
  return alert;
}

} // namespace

std::vector<Alert> alerts_of(const JudgedFile& file, const Enforcer& enforcer) {
  std::vector<Alert> alerts;
  for (const Judgement& judgement : file.judgements) {
    if (judgement.passed && judgement.excuse == Excuse::none) {
      continue;
    }
    Alert alert =
        alert_for(file, file.audit.findings[judgement.finding], judgement.sites, Level::error);
    alert.state = judgement.coverage.summary();
    if (judgement.requirement->percent < 100) {
      alert.state += fmt::format(", below {}%", judgement.requirement->percent);
    }
    if (judgement.passed) {
      alert.excuse = judgement.remark();
    } else if (!judgement.remark().empty()) {
      alert.state += ", " + judgement.remark();
    }
    // Several requirements may ask for the same mitigation.
    if (std::ranges::none_of(alerts, [&](const Alert& other) {
          return other.mitigation == alert.mitigation && other.excuse == alert.excuse;
        })) {
      alerts.push_back(std::move(alert));
    }
  }
  for (const Finding& finding : file.audit.findings) {
    if (!enforcer.is_set() && finding.verdict == AuditVerdict::partial) {
      alerts.push_back(alert_for(file, finding, finding.unprotected, Level::warning));
    } else if (!enforcer.is_set() && finding.verdict == AuditVerdict::absent) {
      alerts.push_back(alert_for(file, finding, finding.unprotected, Level::note));
      alerts.back().functions.clear();
    }
  }
  return alerts;
}

Alert alert_of(const diff::Change& change, const diff::Difference& difference,
               const recipe::Implications& flags) {
  const diff::FilePair& file = difference.files[change.file];
  Alert alert{file.latest().path,
              file.latest().name,
              change.mitigation,
              Level::error,
              fmt::format("{} → {}", change.before.summary(), change.after.summary()),
              with_cause(change.reason, change.cause),
              change.functions};
  if (change.mitigation.empty()) {
    alert.state = "not audited";
  } else if (change.is_against_release) {
    alert.state =
        fmt::format("{} in {}; old files have it {}", change.after.summary(),
                    file.before ? "a file that had no sites" : "a new file",
                    change.before.verdict == AuditVerdict::full ? "in full" : "at most sites");
  }
  if (change.sites_vanished) {
    const auto giving = filtered(
        flags, [&](const auto& entry) { return entry.second == Strings{change.mitigation}; });
    alert.reason += giving.empty()
                        ? ""
                        : fmt::format("; look for a lost flag, such as {}", giving.back().first);
  }
  return alert;
}

std::string function_list(const std::vector<Site>& functions, std::size_t most) {
  Strings names;
  for (const Site& site :
       std::views::take(functions, static_cast<std::ptrdiff_t>(std::min(most, functions.size())))) {
    names.push_back(site.file.empty()
                        ? site.function
                        : fmt::format("{} ({}:{})", site.function, site.file, site.line));
  }
  return join(names, ", ") +
         (functions.size() > most ? fmt::format(" and {} more", functions.size() - most) : "");
}

} // namespace flagcost::policy
