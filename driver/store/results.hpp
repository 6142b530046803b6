#pragma once

#include "host/facts.hpp"
#include "store/explanation.hpp"
#include "support/text.hpp"

#include <cstdint>

// Everything that a study leaves behind. Reports are pure functions of these values.
namespace flagcost {

// The largest table that a study may plan or a file may hold.
constexpr std::size_t most_columns = 1000;
constexpr std::size_t most_cells = 1'000'000;

enum class Status : std::uint8_t {
  ok,
  unsupported,
  no_source,
  build_failed,
  run_failed,
  timeout,
  wrong_output,
  not_applied,
  missing,
};

enum class Method : std::uint8_t { automatic, alternate, lockstep };

// Only runs of the last phase enter the statistics.
enum class Phase : std::uint8_t { warm_up, pilot, measure };

std::string_view name_of(Status status);
std::string_view name_of(Method method);
std::string_view name_of(Phase phase);
// The reverse. Throws Error for an unknown name.
void from_name(std::string_view name, Status& status);
void from_name(std::string_view name, Method& method);
void from_name(std::string_view name, Phase& phase);

struct MeasureSettings {
  double precision = 0.01; // 0: use all the time
  double max_seconds = 30; // per workload
  unsigned runs = 0;       // above 0: exactly this many rounds instead
  double timeout_seconds = 60;
  Method method = Method::automatic;
  unsigned layouts = 1;
  std::uint64_t seed = 0;

  // The limit for a test suite, and for generating input.
  double long_step_seconds() const { return 30 * timeout_seconds; }
};

struct VariantRecord {
  std::string name;
  std::string description;
  std::string baseline; // the variant that it is compared with; a baseline names itself
  std::string compiler;
  std::string assembler;
  std::string linker;
  Strings flags; // the study's common ones first
  Strings link_flags;
  Strings link_sources;
  Strings mitigations;
  Strings settings;       // of the running process, such as "ssbd"
  std::string prebuilt;   // the folder that it came from, if it was built elsewhere
  bool requested = false; // by name on the command line
  std::string recipe;

  std::string compiler_path;
  std::vector<std::pair<std::string, std::string>>
      link_texts;   // name and content of each link source
  std::string role; // in an ablation: "set", "alone", "without" or "subset"
  std::string part; // what it has alone or lacks; for a set or subset, all its parts, one per line

  bool is_baseline() const { return name == baseline; }
};

struct MetricRecord {
  std::string name;
  std::string unit;
  bool higher_is_better = false;
};

struct WorkloadRecord {
  std::string name;
  std::string description;
  std::vector<MetricRecord> metrics; // none: it is only built and audited
  bool output_checked = true;
  std::string source; // where it came from, and its version
  std::string source_sha256;
  std::string recipe;
  std::string definition; // the recipe with all options applied, for building it again
  std::string node;       // where it was measured, if the study was split
  Facts node_facts;       // those that are not the study's
};

// One of `count` parts into which a study's workloads were split, from 1.
struct Shard {
  unsigned number = 1;
  unsigned count = 1;
  std::size_t workloads = 0; // of all parts
  std::string plan_sha256;   // the same in all parts of one split; empty: the study is whole
};

// What was asked for, and where.
struct StudyRecord {
  std::string name;
  std::string label;
  std::string recipe;
  std::string started; // UTC
  std::string program_version;
  Strings command_line;
  std::string cache;
  MeasureSettings settings;
  Facts machine;
  std::vector<VariantRecord> variants;
  std::vector<WorkloadRecord> workloads;
  Shard shard;
};

struct UnprotectedSite {
  std::string function;
  std::uint64_t address = 0;
  std::string file;
  unsigned line = 0;
  std::string reason;
};

// The audit of one promised mitigation.
struct Coverage {
  std::string mitigation;
  std::string verdict;
  std::uint64_t protected_sites = 0;
  std::uint64_t total_sites = 0;
  std::string note;
  std::vector<UnprotectedSite> unprotected; // the first few
};

// One workload under one variant. Its status holds for the cells of all the workload's rows.
struct BuildRecord {
  std::string workload;
  std::string variant;
  Status status = Status::missing;
  std::string reason;
  bool identical = false;            // to its baseline, byte for byte
  Method method = Method::automatic; // until one is chosen
  double build_seconds = 0;
  std::uint64_t code_bytes = 0;
  std::string programs_sha256; // of all the built files that a run loads
  std::string code_sha256;     // of their executable sections alone
  Strings programs;
  Strings unhardened_libraries;
  std::vector<Coverage> coverage;
  std::vector<Coverage> survey; // of a ready build: every mitigation, without the sites
  Strings notes;
};

struct Sample {
  double value = 0;
  double step = 0; // of the last printed digit
};

struct RunRecord {
  std::string workload;
  std::string variant;
  Phase phase = Phase::measure;
  Method method = Method::alternate;
  unsigned round = 0;      // unique within the workload
  unsigned round_size = 1; // a round with fewer stored runs was cut short, and does not count
  unsigned layout = 0;
  Status status = Status::ok;
  double wall_seconds = 0;
  double cpu_seconds = 0;
  std::int64_t peak_kib = 0;
  std::vector<Sample> samples; // one per metric of the workload; none if the run failed
};

struct Results {
  StudyRecord study;
  std::map<std::pair<std::string, std::string>, BuildRecord> builds; // by workload and variant
  std::vector<RunRecord> runs;
  std::vector<Explanation> explanations;
  bool finished = false;

  void set_build(const BuildRecord& build) { builds[{build.workload, build.variant}] = build; }
  // A pair that was never reached is `missing`.
  BuildRecord build(const std::string& workload, const std::string& variant) const;
};

} // namespace flagcost
