#include "audit/mitigations/audit.hpp"

#include "audit/mitigations/scan.hpp"
#include "base/support/hash.hpp"
#include "base/support/terminal.hpp"

#include <malloc.h>

#include <mutex>
#include <thread>

namespace flagcost::audit {
namespace {

Strings notes_on(const Binary& binary, const ByteAccount& bytes) {
  Strings notes;
  if (binary.is_kernel) {
    notes.emplace_back(
        "This is kernel code. At boot the kernel rewrites its thunks, landing pads and "
        "paravirtual calls to suit the processor and its command line, and may turn them off; see "
        "/sys/devices/system/cpu/vulnerabilities on the running system.");
  } else if (binary.is_static() && bytes.runtime == 0) {
    notes.emplace_back("No C runtime was recognised in this static file, so all of its code counts "
                       "as the program's.");
  } else if (!binary.has_names && binary.is_linked()) {
    notes.emplace_back("Without symbols, code linked in from libgcc and from static libraries "
                       "other than libc counts as the program's.");
    if (binary.is_static()) {
      notes.back() += " So do functions at the end of libc that only the program uses.";
    }
  }
  return notes;
}

FileAudit audit_binary(const std::string& path, Binary binary, const Options& options) {
  std::ranges::for_each(options.mitigations, mitigation_named); // refuses an unknown one
  find_functions(binary);
  find_units(binary);
  const FileScan file = scan_file(binary, options);
  FileAudit audit{.path = path,
                  .soname = binary.soname,
                  .needed = binary.needed,
                  .findings = findings_of(file, options.mitigations),
                  .kind = binary.kind,
                  .stripped = binary.stripped,
                  .functions = binary.functions.size(),
                  .bytes = file.bytes,
                  .notes = notes_on(binary, file.bytes),
                  .architecture = binary.architecture->name,
                  .runs_here = binary.architecture == binary::architectures.front(),
                  .build_id = binary.build_id,
                  .debug_file = binary.debug_file};
  if (options.counts_by_function) {
    add_counts_by_function(file, audit);
  }
  for (const binary::CodeSection& section : binary.sections) {
    audit.code_bytes += section.bytes.size();
  }
  ByteAccount& bytes = audit.bytes;
  bytes.padding = audit.code_bytes - bytes.program - bytes.plt - bytes.startup - bytes.runtime -
                  bytes.undecoded;
  return audit;
}

} // namespace

unsigned audit_threads() {
  constexpr unsigned most_threads = 8;
  return std::clamp(std::thread::hardware_concurrency(), 1U, most_threads);
}

FileAudit audit_file(const binary::NamedFile& file, const Options& options) {
  // A large file keeps all cores busy by itself, so two at once would only double the memory.
  constexpr std::uintmax_t large_file = std::uintmax_t{8} << 20U;
  static std::mutex one_large_file;
  std::unique_lock turn(one_large_file, std::defer_lock);
  if (std::error_code absent; fs::file_size(file.stored, absent) > large_file) {
    turn.lock();
    malloc_trim(0); // or the peak would add up what earlier files left in each thread's heap
  }
  Binary binary = binary::read_binary(file);
  static const binary::DebugFiles usual_places;
  (options.debug_files ? *options.debug_files : usual_places).complete(file, binary);
  FileAudit audit = audit_binary(file.path, std::move(binary), options);
  audit.sha256 = sha256_of_file(file.stored);
  return audit;
}

FileAudit audit_content(const std::string& path, std::string_view content, const Options& options) {
  return audit_binary(path, binary::read_binary(path, content), options);
}

std::string hash_of_code(const std::vector<fs::path>& programs) {
  Strings hashes;
  for (const auto& program : programs) {
    const Binary binary = binary::read_binary(program);
    for (const binary::CodeSection& section : binary.sections) {
      hashes.push_back(sha256(section.bytes));
    }
  }
  return sha256_of_fields(hashes);
}

} // namespace flagcost::audit
