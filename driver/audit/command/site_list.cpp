#include "audit/command/site_list.hpp"

#include "support/terminal.hpp"

#include <fmt/core.h>

#include <algorithm>

namespace flagcost::audit_report {
namespace {

std::string site_line(const audit::Site& site, std::size_t width) {
  const bool in_code = site.address != 0 || !site.function.empty();
  if (!in_code) {
    return {};
  }
  const std::string address = fmt::format("    {:>#10x}  ", site.address);
  std::string where;
  if (site.origin != audit::Origin::program) {
    where += fmt::format("  ({})", name_of(site.origin));
  }
  if (!site.file.empty()) {
    where += fmt::format("  {}:{}", printable(fs::path(site.file).filename().string()), site.line);
  }
  constexpr std::size_t least_room = 30;
  const std::size_t taken = address.size() + display_width(where);
  const std::size_t room = std::max(width, taken + least_room) - taken;
  return address + shortened(printable(site.function), room) + where + "\n";
}

} // namespace

std::string site_list(const audit::Finding& finding, std::size_t width) {
  Strings reasons;
  for (const audit::Site& site : finding.unprotected) {
    if (!contains(reasons, site.reason)) {
      reasons.push_back(site.reason);
    }
  }
  std::string text;
  for (const std::string& reason : reasons) {
    text += hanging("  ", reason, width);
    for (const audit::Site& site : finding.unprotected) {
      text += site.reason == reason ? site_line(site, width) : "";
    }
  }
  const std::uint64_t listed = finding.protected_sites + finding.incidental_sites +
                               finding.undecided_sites + finding.unprotected.size();
  if (finding.total_sites > listed) {
    text += fmt::format("  and {} more; --all-sites lists them\n", finding.total_sites - listed);
  }
  return text;
}

std::string shortened(std::string text, std::size_t width) {
  if (display_width(text) <= width) {
    return text;
  }
  // A character is never wider than it is long in bytes.
  std::size_t end = width - 3;
  while (end > 0 && (static_cast<unsigned char>(text[end]) & 0xc0) == 0x80) {
    --end;
  }
  text.resize(end);
  return text + "...";
}

} // namespace flagcost::audit_report
