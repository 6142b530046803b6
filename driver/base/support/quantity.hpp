#pragma once

#include <optional>
#include <string>
#include <string_view>

// Quantities as people type them. The parsers throw Error, with an example of the right form.
namespace flagcost {

// Reads "30s", "500ms", "2m", "1h", "7d" or a bare number as seconds. It must be above zero.
double parse_duration(std::string_view text);

// Reads "1%" as 0.01. A number below 1 needs its percent sign, since "0.03" could mean 3% or 0.03%.
double parse_percentage(std::string_view text);

// The length of a time unit such as "us", "µs" or "micros", in seconds.
std::optional<double> seconds_per(std::string_view unit);

// Writes 0.125 as "12.5%".
std::string format_share(double share);

// Writes a size like "812.0 KiB" or "11.2 GiB".
std::string format_size(double kib);

// Writes a time like "0.4 s", "42 s" or "3 min 20 s".
std::string format_duration(double seconds);

// The present time, like "2027-03-01T09:30:00Z".
std::string utc_now();

} // namespace flagcost
