#include "audit/mitigations/scan.hpp"

#include "base/support/parallel.hpp"

namespace flagcost::audit {
namespace {

// Neighbouring functions that one thread reads in one go.
struct Batch {
  std::span<const Function> functions;
  std::vector<SiteCounter> counters;
  PerOwner<std::uint64_t> decoded_bytes{};
  PerOwner<std::uint64_t> undecoded_bytes{};
  Position first_undecoded; // in the scope
};

std::vector<Batch> make_batches(const FileScan& file) {
  constexpr std::uint64_t batch_bytes = 1 << 19;
  std::vector<Batch> batches;
  for (std::span<const Function> rest = file.binary.functions; !rest.empty();) {
    std::size_t count = 0;
    for (std::uint64_t bytes = 0; count < rest.size() && bytes < batch_bytes; ++count) {
      bytes += rest[count].size;
    }
    batches.push_back({rest.first(count), file.counters});
    rest = rest.subspan(count);
  }
  return batches;
}

void scan_batch(binary::CodeReader& reader, Batch& batch, Scope scope) {
  for (const Function& function : batch.functions) {
    const Body& body = reader.read(function);
    const auto owner = static_cast<std::size_t>(function.owner);
    batch.decoded_bytes[owner] += function.size - body.undecoded_bytes;
    batch.undecoded_bytes[owner] += body.undecoded_bytes;
    if (body.undecoded_bytes > 0 && !batch.first_undecoded.function &&
        covers(scope, function.owner)) {
      batch.first_undecoded = {&function, body.first_undecoded};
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

void add_batch(FileScan& file, const Batch& batch, Scope scope) {
  for (std::size_t i = 0; i < file.counters.size(); ++i) {
    file.counters[i].append(batch.counters[i]);
  }
  if (!file.first_undecoded.function) {
    file.first_undecoded = batch.first_undecoded;
  }
  ByteAccount& bytes = file.bytes;
  const PerOwner<std::uint64_t*> owned{&bytes.program, &bytes.plt, &bytes.startup, &bytes.runtime};
  for (std::size_t i = 0; i < owned.size(); ++i) {
    *owned[i] += batch.decoded_bytes[i];
    bytes.undecoded += batch.undecoded_bytes[i];
    file.undecoded_in_scope += covers(scope, static_cast<Owner>(i)) ? batch.undecoded_bytes[i] : 0;
  }
}

// What was not read of the file is hidden from every check of its code.
void add_unread_parts(const FileScan& file, SiteCounter& sites) {
  if (file.undecoded_in_scope > 0) {
    sites.add_blind_spot(file.first_undecoded,
                         counted(file.undecoded_in_scope, "byte") +
                             " of code could not be decoded and may hide sites");
  }
  if (!file.binary.unread_relocations.empty()) {
    sites.add_blind_spot({},
                         file.binary.unread_relocations + " could not be read and may hide sites");
  }
}

void conclude(const FileScan& file, SiteCounter& sites) {
  const Mitigation& mitigation = *sites.mitigation;
  const Binary& binary = file.binary;
  const Counts counts = sites.in_scope();
  if (mitigation.scan) {
    add_unread_parts(file, sites);
  }
  if (binary.is_kernel &&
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
  } else if (counts.total() == 0 && counts.hints > 0 && !mitigation.doubt_if_only_hints.empty()) {
    sites.found_no_site(mitigation.doubt_if_only_hints);
  } else if (mitigation.conclude) {
    mitigation.conclude(file, sites);
  } else if (counts.proofs > 0) {
    sites.note = mitigation.note_if_proven;
  }
}

} // namespace

const SiteCounter* FileScan::sites_of(std::string_view mitigation) const {
  return find_by(counters, mitigation, [](const auto& sites) { return sites.mitigation->name; });
}

FileScan scan_file(const Binary& binary, const Options& options) {
  FileScan file{binary, binary.architecture->make_reader(binary)};
  for (const Mitigation& mitigation : mitigations()) {
    // Some checks draw on others, so all of them count, but only the wanted ones keep their sites.
    const bool wanted = contains(options.mitigations, mitigation.name);
    if (!mitigation.only_on || mitigation.only_on == binary.architecture) {
      const std::size_t most_sites =
          contains(options.all_sites_of, mitigation.name) ? SIZE_MAX : options.max_sites;
      file.counters.push_back({&mitigation, options.scope, wanted ? most_sites : 0,
                               wanted && options.counts_by_function});
    }
  }
  std::vector<Batch> batches = make_batches(file);
  // For each counter, the first batch that has as many misses as are to be kept.
  std::vector<std::atomic<std::size_t>> first_full(file.counters.size());
  std::ranges::for_each(first_full, [](auto& batch) { batch = SIZE_MAX; });
  parallel_for_with_state(batches.size(), audit_threads(), [&] {
    return [&, reader = binary.architecture->make_reader(binary)](std::size_t index) {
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
    add_batch(file, batch, options.scope);
  }
  for (SiteCounter& sites : file.counters) {
    conclude(file, sites);
    sites.start_tally(nullptr);
  }
  return file;
}

} // namespace flagcost::audit
