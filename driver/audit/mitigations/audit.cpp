#include "audit/mitigations/audit.hpp"

#include "audit/mitigations/scan.hpp"
#include "base/support/hash.hpp"
#include "base/support/parallel.hpp"
#include "base/support/terminal.hpp"

#include <malloc.h>

#include <mutex>

namespace flagcost::audit {
namespace {

Strings notes_on(const Binary& binary, const ByteAccount& bytes) {
  Strings notes;
  if (binary.linked_by == Language::go && binary.is_linked() && binary.go_code.empty()) {
    notes.emplace_back(
        "Go's table of functions could not be read, which takes Go 1.18 or later. So "
        "all code is judged as if it were C.");
  }
  if (binary.is_kernel) {
    notes.emplace_back(
        "This is kernel code. At boot the kernel rewrites its thunks, landing pads and "
        "paravirtual calls to suit the processor and its command line, and may turn them off; see "
        "/sys/devices/system/cpu/vulnerabilities on the running system.");
  } else if (binary.is_static() && bytes.runtime == 0 && binary.go_code.empty()) {
    notes.emplace_back("No C runtime was recognised in this static file, so all of its code counts "
                       "as the program's.");
  } else if (!binary.has_names && binary.is_linked() && binary.go_code.empty()) {
    notes.emplace_back("Without symbols, code linked in from libgcc and from static libraries "
                       "other than libc counts as the program's.");
    if (binary.is_static()) {
      notes.back() += " So do functions at the end of libc that only the program uses.";
    }
  }
  return notes;
}

FileAudit audit_binary(const std::string& path, Binary binary, const Options& options) {
  const bool reads_code = !options.needs_only_headers() && binary.architecture;
  if (reads_code) {
    find_functions(binary);
    find_units(binary);
    find_languages(binary);
  }
  const bool has_rust_library =
      std::ranges::any_of(binary.functions, &Function::is_of_rust_library);
  for (Function& function :
       options.judges_rust_library ? binary.functions : std::span<Function>()) {
    function.owner = function.is_of_rust_library() ? Owner::program : Owner::runtime;
  }
  const FileScan file = scan_file(binary, options);
  const Strings lasting_names = options.counts_by_function ? lasting_names_in(binary) : Strings();
  FileAudit audit{.path = path,
                  .soname = binary.soname,
                  .needed = binary.needed,
                  .findings = findings_of(file, options.mitigations, lasting_names),
                  .kind = binary.kind,
                  .stripped = binary.stripped,
                  .functions = binary.functions.size(),
                  .bytes = file.bytes,
                  .notes = reads_code ? notes_on(binary, file.bytes) : Strings(),
                  .architecture = binary.architecture_name,
                  .runs_here = binary.architecture == binary::architectures.front(),
                  .build_id = binary.build_id,
                  .debug_file = binary.debug_file,
                  .has_decoder = binary.architecture != nullptr,
                  .code_was_read = reads_code,
                  .is_toolchain_runtime = binary.is_toolchain_runtime(),
                  .has_rust_library = has_rust_library};
  if (options.counts_by_function) {
    add_counts_by_function(file, lasting_names, audit);
  }
  for (std::size_t i = 0; i < file.languages.size(); ++i) {
    if (file.languages[i].all > 0) {
      audit.languages.insert(static_cast<Language>(i));
    }
  }
  audit.main_language = static_cast<Language>(
      std::ranges::max_element(file.languages, {}, &LanguageBytes::all) - file.languages.begin());
  for (const binary::CodeSection& section : binary.sections) {
    audit.code_bytes += section.bytes.size();
  }
  ByteAccount& bytes = audit.bytes;
  bytes.padding = audit.code_bytes - bytes.program - bytes.plt - bytes.startup - bytes.runtime -
                  bytes.undecoded;
  return audit;
}

binary::Depth depth_for(const Options& options) {
  return options.needs_only_headers() ? binary::Depth::headers : binary::Depth::code_if_known;
}

} // namespace

bool Options::needs_only_headers() const {
  return std::ranges::count_if(
             mitigations,
             [](const std::string& name) {
               return !mitigation_named(name).needs_only_headers(); // this refuses an unknown one
             }) == 0 &&
         !mitigations.empty() && !wants_languages;
}

unsigned audit_threads() {
  constexpr unsigned most_threads = 8;
  return std::min(core_count(), most_threads);
}

FileAudit audit_file(const binary::NamedFile& file, const Options& options) {
  // A large file keeps all cores busy by itself, so two at once would only double the memory.
  constexpr std::uintmax_t large_file = std::uintmax_t{8} << 20U;
  static std::mutex one_large_file;
  const binary::Depth depth = depth_for(options);
  std::error_code absent;
  const bool is_large = (depth != binary::Depth::headers || options.wants_hash) &&
                        fs::file_size(file.stored, absent) > large_file && !absent;
  std::unique_lock turn(one_large_file, std::defer_lock);
  if (is_large) {
    turn.lock();
    malloc_trim(0); // or the peak would add up what earlier files left in each thread's heap
  }
  // A large file is hashed on another core, and as a stream, since all of its mapping would take
  // memory.
  FileAudit audit;
  std::string hash;
  parallel_for(is_large && options.wants_hash ? 2 : 1, 2, [&](std::size_t job) {
    if (job == 1) {
      hash = sha256_of_file(file.stored);
      return;
    }
    Binary binary = binary::read_binary(file, depth);
    if (options.wants_hash && !is_large) {
      hash = sha256(binary.stored_content);
    }
    if (depth != binary::Depth::headers && binary.architecture) {
      static const binary::DebugFiles usual_places;
      (options.debug_files ? *options.debug_files : usual_places).complete(file, binary);
    }
    audit = audit_binary(file.path, std::move(binary), options);
  });
  audit.sha256 = hash;
  return audit;
}

FileAudit audit_content(const std::string& path, std::string_view content, const Options& options) {
  return audit_binary(path, binary::read_binary(path, content, depth_for(options)), options);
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
