#include "base/support/hash.hpp"
#include "measure/verify/checks.hpp"

namespace flagcost::verify {
namespace {

const OtherBuild* other_writer_of(const Evidence& evidence, const fs::path& file) {
  const auto found = std::ranges::find_if(evidence.others, [&](const OtherBuild& other) {
    return other.build->outside.written.contains(file);
  });
  return found == evidence.others.end() ? nullptr : &*found;
}

// Builds run side by side, so there is no telling whose file is left if two of them wrote it. A
// data file that only another build wrote is the same for all runs, and does no harm.
std::optional<std::string> why_outside_file_is_foreign(const Evidence& evidence,
                                                       const fs::path& file) {
  const auto& written = evidence.build.outside.written;
  const OtherBuild* other = other_writer_of(evidence, file);
  if (other && (written.contains(file) || kind_of_file(file) != FileKind::other)) {
    return fmt::format("which the build under {} wrote{}", other->variant,
                       written.contains(file) ? " too" : "");
  }
  if (written.contains(file) && written.at(file) != sha256_of_file(file)) {
    return "which has changed since the build wrote it";
  }
  return std::nullopt;
}

// The input step may hand all runs the same tool from the baseline's build, such as a client.
const OtherBuild* other_owner_of(const Evidence& evidence, const fs::path& file) {
  const auto found = std::ranges::find_if(evidence.others, [&](const OtherBuild& other) {
    return is_within(file, other.build->tree) &&
           !(other.is_baseline && contains(evidence.workload.run.input, "BASELINE"));
  });
  return found == evidence.others.end() ? nullptr : &*found;
}

} // namespace

std::optional<std::string> why_builds_are_mixed(const Evidence& evidence) {
  constexpr std::string_view remedy = "have the build write and install only below $BUILD";
  for (const auto& file : evidence.read_files) {
    if (const OtherBuild* owner = other_owner_of(evidence, file)) {
      return fmt::format("the run used {} of the build under {}; {}",
                         file.lexically_relative(owner->build->tree).string(), owner->variant,
                         remedy);
    }
    std::error_code gone;
    if (std::ranges::count(evidence.used.traces.exclusive, file) > 0 ||
        !fs::is_regular_file(file, gone)) {
      continue; // the run writes this file itself
    }
    if (const auto reason = why_outside_file_is_foreign(evidence, file)) {
      return fmt::format("the run used {}, {}; {}", file.string(), *reason, remedy);
    }
  }
  for (const auto& file : evidence.build.outside.linked) {
    if (const OtherBuild* other = other_writer_of(evidence, file)) {
      return fmt::format("the build linked {}, which the build under {} wrote; {}", file.string(),
                         other->variant, remedy);
    }
  }
  return std::nullopt;
}

} // namespace flagcost::verify
