#pragma once

#include <optional>
#include <string>
#include <string_view>

// Quantities as people type them. The parsers throw Error, with an example of the right form.
namespace flagcost {

// "30s", "500ms", "2m", "1h", "7d" or bare seconds. Must be above zero.
double parse_duration(std::string_view text);

// "1%" as 0.01. The sign may be left out from 1 up: "0.03" could mean 3% or 0.03%.
double parse_percentage(std::string_view text);

// The length of a time unit such as "us", "µs" or "micros", in seconds.
std::optional<double> seconds_per(std::string_view unit);

// A fraction as "12.5%".
std::string format_share(double share);

// "812.0 KiB", "1.2 GiB".
std::string format_size(double kib);

// "0.4 s", "42 s", "3 min 20 s".
std::string format_duration(double seconds);

} // namespace flagcost
