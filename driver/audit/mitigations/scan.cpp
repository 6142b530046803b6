#include "audit/mitigations/scan.hpp"

#include "audit/mitigations/languages.hpp"
#include "base/support/parallel.hpp"

namespace flagcost::audit {
namespace {

// Neighbouring functions that one thread reads in one go.
struct Batch {
  std::span<Function> functions;
  std::vector<SiteCounter> counters;
  PerOwner<std::uint64_t> decoded_bytes{};
  PerOwner<std::uint64_t> undecoded_bytes{};
  PerLanguage<LanguageBytes> languages;
};

std::vector<Batch> make_batches(std::span<Function> rest, const FileScan& file) {
  constexpr std::uint64_t batch_bytes = 1 << 19;
  std::vector<Batch> batches;
  while (!rest.empty()) {
    std::size_t count = 0;
    for (std::uint64_t bytes = 0; count < rest.size() && bytes < batch_bytes; ++count) {
      bytes += rest[count].size;
    }
    batches.push_back({rest.first(count), file.counters});
    rest = rest.subspan(count);
  }
  return batches;
}

void add_bytes(LanguageBytes& sum, const LanguageBytes& later) {
  sum.first_undecoded = sum.undecoded > 0 ? sum.first_undecoded : later.first_undecoded;
  sum.all += later.all;
  sum.undecoded += later.undecoded;
}

// Inline assembly can do the same within a function whose unit is on record.
bool seems_hand_written(const Body& body) {
  return body.stack.is_hand_written && body.function->language <= Language::c &&
         !body.function->unit && !body.function->is_cold_part && !body.has_canary();
}

void scan_batch(binary::CodeReader& reader, Batch& batch, Scope scope) {
  for (Function& function : batch.functions) {
    const Body& body = reader.read(function);
    if (seems_hand_written(body)) {
      function.language = Language::assembly;
    }
    const auto owner = static_cast<std::size_t>(function.owner);
    batch.decoded_bytes[owner] += function.size - body.undecoded_bytes;
    batch.undecoded_bytes[owner] += body.undecoded_bytes;
    if (covers(scope, function.owner)) {
      add_bytes(batch.languages[static_cast<std::size_t>(function.language)],
                {function.size, body.undecoded_bytes, {&function, body.first_undecoded}});
    }
    for (SiteCounter& sites : batch.counters) {
      if (sites.mitigation->scan && (function.owner != Owner::plt || sites.mitigation->only_on)) {
        sites.mitigation->scan(body, sites);
      }
    }
  }
  for (SiteCounter& sites : batch.counters) {
    sites.start_tally(nullptr);
  }
}

void add_batch(FileScan& file, const Batch& batch) {
  for (std::size_t i = 0; i < file.counters.size(); ++i) {
    file.counters[i].append(batch.counters[i]);
  }
  for (std::size_t i = 0; i < file.languages.size(); ++i) {
    add_bytes(file.languages[i], batch.languages[i]);
  }
  ByteAccount& bytes = file.bytes;
  const PerOwner<std::uint64_t*> owned{&bytes.program, &bytes.plt, &bytes.startup, &bytes.runtime};
  for (std::size_t i = 0; i < owned.size(); ++i) {
    *owned[i] += batch.decoded_bytes[i];
    bytes.undecoded += batch.undecoded_bytes[i];
  }
}

// What was not read of the file is hidden from every check of its code.
void add_unread_parts(const FileScan& file, SiteCounter& sites) {
  for (const LanguageBytes& bytes : file.languages) {
    if (bytes.undecoded > 0) {
      sites.add_blind_spot(bytes.first_undecoded,
                           counted(bytes.undecoded, "byte") +
                               " of code could not be decoded and may hide sites");
    }
  }
  if (!file.binary.unread_relocations.empty()) {
    sites.add_blind_spot({},
                         file.binary.unread_relocations + " could not be read and may hide sites");
  }
}

void conclude_in_own_terms(const FileScan& file, SiteCounter& sites) {
  const Mitigation& mitigation = *sites.mitigation;
  const Binary& binary = file.binary;
  const Counts counts = sites.in_scope();
  if (mitigation.scan) {
    add_unread_parts(file, sites);
  }
  if (!binary.architecture && !mitigation.needs_only_headers()) {
    sites.reach = Reach::needs_decoder;
    sites.cannot_verify(
        fmt::format("only the headers of files for {} can be audited", binary.architecture_name));
  } else if (binary.is_kernel &&
             (mitigation.needs == Needs::user_space || mitigation.needs == Needs::linked_file)) {
    sites.reach = Reach::other_kind_of_file;
    sites.cannot_verify("the kernel decides this when it boots or loads a module");
  } else if (mitigation.needs == Needs::linked_file && !binary.is_linked()) {
    sites.reach = Reach::other_kind_of_file;
    sites.cannot_verify("the linker decides this; audit the linked program");
  } else if (mitigation.needs == Needs::callee_names && binary.is_static() && !binary.has_names) {
    sites.reach = Reach::needs_names;
    sites.cannot_verify("a stripped static file does not name the functions it calls; audit it "
                        "unstripped, or give its debug file");
  } else if (counts.total() == 0 && counts.hints > 0 && sites.doubtful.empty() &&
             !mitigation.doubt_if_only_hints.empty()) {
    sites.found_no_site(mitigation.doubt_if_only_hints);
  } else if (mitigation.conclude) {
    mitigation.conclude(file, sites);
  } else if (counts.proofs > 0) {
    sites.note = mitigation.note_if_proven;
  }
}

// A mitigation does not apply to a file whose code is all in languages that lack it. Nor does it if
// most is, and the rest has no site of its own.
void conclude(const FileScan& file, SiteCounter& sites) {
  constexpr std::uint64_t glue_ratio = 50; // so little C only leads to the C library
  std::uint64_t with = 0;
  std::uint64_t lacking = 0;
  Strings names;
  for (std::size_t i = 0; i < file.languages.size(); ++i) {
    (sites.exists[i] ? with : lacking) += file.languages[i].all;
    if (!sites.exists[i] && file.languages[i].all > 0) {
      names.emplace_back(name_of(static_cast<Language>(i)));
    }
  }
  const bool has_own_sites = sites.mitigation->scan && with > 0;
  if (lacking <= with || has_own_sites) {
    conclude_in_own_terms(file, sites);
  }
  sites.is_not_applicable =
      lacking > with && sites.in_scope().total() == 0 &&
      (!sites.unverifiable || (sites.only_lacks_sites && lacking > glue_ratio * with)) &&
      !sites.blind_spot;
  if (sites.is_not_applicable) {
    sites.note = sites.mitigation->is_only_for_rust
                     ? "only Rust has it"
                     : "it does not exist for " + join(names, " or ");
  } else if (lacking > with / 10 && sites.in_scope().total() > 0) {
    sites.note = join(distinct({sites.note, "not counted: the code in " + join(names, " and ") +
                                                ", for which it does not exist"}),
                      "; ");
  }
}

// Some checks draw on others, so those count too, but only the wanted ones keep their sites.
std::vector<SiteCounter> counters_for(const Binary& binary, const Options& options) {
  std::set<std::string_view> needed(options.mitigations.begin(), options.mitigations.end());
  for (const Mitigation& mitigation : mitigations()) {
    if (contains(options.mitigations, mitigation.name)) {
      needed.insert(mitigation.draws_on.begin(), mitigation.draws_on.end());
    }
  }
  std::vector<SiteCounter> counters;
  for (const Mitigation& mitigation : mitigations()) {
    if (!needed.contains(mitigation.name) ||
        (mitigation.only_on && mitigation.only_on != binary.architecture)) {
      continue;
    }
    const bool wanted = contains(options.mitigations, mitigation.name);
    const std::size_t most_sites =
        contains(options.all_sites_of, mitigation.name) ? SIZE_MAX : options.max_sites;
    counters.push_back({&mitigation, options.scope, wanted ? most_sites : 0,
                        wanted && options.counts_by_function});
    for (std::size_t i = 0; i < counters.back().exists.size(); ++i) {
      counters.back().exists[i] = exists_in(static_cast<Language>(i), mitigation);
    }
  }
  return counters;
}

} // namespace

const SiteCounter* FileScan::sites_of(std::string_view mitigation) const {
  return find_by(counters, mitigation, [](const auto& sites) { return sites.mitigation->name; });
}

FileScan scan_file(Binary& binary, const Options& options) {
  const bool reads_code = binary.architecture && !options.needs_only_headers();
  FileScan file{binary, reads_code ? binary.architecture->make_reader(binary) : nullptr,
                counters_for(binary, options)};
  std::vector<Batch> batches = make_batches(binary.functions, file);
  // For each counter, the first batch that has as many misses as are to be kept.
  std::vector<std::atomic<std::size_t>> first_full(file.counters.size());
  std::ranges::for_each(first_full, [](auto& batch) { batch = SIZE_MAX; });
  parallel_for_with_state(batches.size(), audit_threads(), [&] {
    return [&, reader = reads_code ? binary.architecture->make_reader(binary)
                                   : nullptr](std::size_t index) {
      // A batch need not keep the misses of which an earlier one has enough.
      std::vector<SiteCounter>& counters = batches[index].counters;
      for (std::size_t i = 0; i < counters.size(); ++i) {
        counters[i].max_misses = first_full[i] < index ? 0 : counters[i].max_misses;
      }
      scan_batch(*reader, batches[index], options.scope);
      for (std::size_t i = 0; i < counters.size(); ++i) {
        if (!counters[i].keeps_misses() && index < first_full[i]) {
          first_full[i] = index;
        }
      }
    };
  });
  for (const Batch& batch : batches) {
    add_batch(file, batch);
  }
  for (SiteCounter& sites : file.counters) {
    conclude(file, sites);
    sites.start_tally(nullptr);
  }
  return file;
}

} // namespace flagcost::audit
