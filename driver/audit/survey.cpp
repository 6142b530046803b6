#include "audit/survey.hpp"

#include <algorithm>
#include <atomic>
#include <future>
#include <thread>

namespace flagcost::audit {
namespace {

// Neighbouring functions that one thread reads in one go.
struct Batch {
  std::span<const Function> functions;
  std::vector<Tally> tallies;
  std::array<std::uint64_t, 4> decoded{}; // bytes by origin
  std::array<std::uint64_t, 4> undecoded{};
};

std::vector<Batch> make_batches(std::span<const Function> functions, const Survey& survey) {
  constexpr std::uint64_t batch_bytes = 1 << 19;
  std::vector<Batch> batches;
  while (!functions.empty()) {
    std::size_t count = 0;
    for (std::uint64_t bytes = 0; count < functions.size() && bytes < batch_bytes; ++count) {
      bytes += functions[count].size;
    }
    batches.push_back({functions.first(count), survey.tallies});
    functions = functions.subspan(count);
  }
  return batches;
}

void scan_batch(BodyReader& reader, Batch& batch) {
  const auto list = all_checks();
  for (const Function& function : batch.functions) {
    const Body& body = reader.read(function);
    const auto origin = static_cast<std::size_t>(function.origin);
    batch.decoded[origin] += function.size - body.undecoded_bytes;
    batch.undecoded[origin] += body.undecoded_bytes;
    for (std::size_t i = 0; i < list.size(); ++i) {
      if (list[i]->scan) {
        list[i]->scan(body, batch.tallies[i]);
      }
    }
  }
}

void scan_batches(const Survey& survey, std::vector<Batch>& batches) {
  constexpr std::size_t most_threads = 8;
  std::atomic<std::size_t> next = 0;
  const auto work = [&] {
    BodyReader reader(survey.binary, survey.functions);
    for (std::size_t i = next++; i < batches.size(); i = next++) {
      scan_batch(reader, batches[i]);
    }
  };
  const std::size_t threads =
      std::min({std::size_t{std::thread::hardware_concurrency()}, most_threads, batches.size()});
  std::vector<std::future<void>> others;
  for (std::size_t i = 1; i < threads; ++i) {
    others.push_back(std::async(work));
  }
  work();
  for (auto& other : others) {
    other.get();
  }
}

void add_batch(Survey& survey, const Batch& batch) {
  for (std::size_t i = 0; i < survey.tallies.size(); ++i) {
    survey.tallies[i].append(batch.tallies[i]);
  }
  ByteAccount& bytes = survey.bytes;
  const std::array by_origin{&bytes.program, &bytes.plt, &bytes.startup, &bytes.runtime};
  for (std::size_t i = 0; i < by_origin.size(); ++i) {
    *by_origin[i] += batch.decoded[i];
    bytes.undecoded += batch.undecoded[i];
    bytes.padding -= batch.decoded[i] + batch.undecoded[i];
    if (survey.tallies.front().covers(static_cast<Origin>(i))) {
      survey.undecoded_in_scope += batch.undecoded[i];
    }
  }
}

} // namespace

Survey survey_of(const Binary& binary, const Functions& functions, Decoder& decoder,
                 const Options& options) {
  const auto list = all_checks();
  Survey survey{binary, functions, decoder};
  for (const Check* check : list) {
    // Some checks draw on others, so all of them count, but only the wanted ones keep their sites.
    const bool wanted = options.mitigations.empty() || contains(options.mitigations, check->name);
    survey.tallies.emplace_back(options.scope, wanted ? options.max_sites : 0);
  }
  for (const CodeSection& section : binary.sections) {
    survey.bytes.padding += section.bytes.size();
  }
  std::vector<Batch> batches = make_batches(functions, survey);
  scan_batches(survey, batches);
  for (const Batch& batch : batches) {
    add_batch(survey, batch);
  }
  for (std::size_t i = 0; i < list.size(); ++i) {
    if (list[i]->conclude) {
      list[i]->conclude(survey, survey.tallies[i]);
    }
  }
  return survey;
}

} // namespace flagcost::audit
