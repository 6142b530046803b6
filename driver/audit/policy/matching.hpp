#pragma once

#include "audit/mitigations/audit.hpp"
#include "audit/policy/policy.hpp"

// Says which files, functions and languages a requirement or a waiver is about.
namespace flagcost::policy {

// No patterns fit every file. `name` is the file's path inside its input.
bool fits_path(const Strings& patterns, const std::string& path, const std::string& name);

bool names_mitigation(const Waiver& waiver, const std::string& mitigation);
// A waiver excuses only code that is known to be in its language.
bool excuses(const Waiver& waiver, const std::string& function, Language language);
// Whether most of the file's code is in the waiver's languages, so that what concerns the whole
// file is excused too.
bool excuses_file(const Waiver& waiver, const audit::FileAudit& file);

bool applies_to(const Requirement& requirement, const std::string& path, const std::string& name,
                const audit::FileAudit& file);
Languages languages_asked(const Requirement& requirement, const audit::FileAudit& file);

} // namespace flagcost::policy
