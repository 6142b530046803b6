#pragma once

#include "base/support/text.hpp"

namespace flagcost::diff {

// A path without what changes from release to release: versions, hashes and compression.
std::string without_versions(std::string_view path);

// The same for people to read, with the numbers that are part of a word, as in x264.
std::string lasting_path(std::string_view path);

// Gives for each new path the index of the old one that it succeeds, if any. A path is paired with
// the same one, else with one that differs only in its versions, else with one that has moved.
std::vector<std::optional<std::size_t>> pair_paths(const Strings& old_paths,
                                                   const Strings& new_paths);

} // namespace flagcost::diff
