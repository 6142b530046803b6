#pragma once

#include "audit/mitigations/scan.hpp"

// The places that need a landing pad: functions whose address is used, cases of a switch, and
// labels.
namespace flagcost::audit {

using binary::Landing;

struct PadRules {
  bool (*has_pad)(const Binary& binary, const Landing& landing) = nullptr;
  std::string_view reason; // for a place without one
};

// A `scan` step, which defers the addresses of code that the function uses as values.
void defer_taken_addresses(const Body& body, SiteCounter& sites);

// Returns those deferred addresses, the ones that data holds, and the exported ones, sorted.
std::vector<Address> indirect_targets(const FileScan& file, const SiteCounter& sites);

// The labels of this function whose address it takes, and those that data points to.
std::vector<Landing> taken_labels(const Body& body);
std::vector<Landing> stored_labels(const Body& body);

// Counts these places, and those to which the function's own branches are known to lead. A branch
// that may lead elsewhere is a blind spot.
void count_landings(const Body& body, std::vector<Landing> landings, const PadRules& rules,
                    SiteCounter& sites);

// For labels to which no branch of their own function leads. One without a pad may be data, or be
// reached from another function, so it is a blind spot.
void doubt_bare_labels(const Body& body, const std::vector<Landing>& labels, const PadRules& rules,
                       SiteCounter& sites);

// A `conclude` step, which checks the lengths of tables that `count_landings` had to guess.
void check_ends_of_tables(const FileScan& file, SiteCounter& sites);

} // namespace flagcost::audit
