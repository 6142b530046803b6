#include "audit/audit.hpp"

#include "audit/elf/reader.hpp"
#include "audit/findings.hpp"
#include "audit/mapped_file.hpp"
#include "audit/origins.hpp"
#include "audit/survey.hpp"
#include "support/error.hpp"
#include "support/hash.hpp"
#include "support/terminal.hpp"

namespace flagcost::audit {
namespace {

Binary read_named(const std::string& path, std::string_view content) {
  try {
    return read_binary(content);
  } catch (const Error& error) {
    fail("{} {}", printable(path), printable(error.what()));
  }
}

Strings notes_on(const Binary& binary, const ByteAccount& bytes) {
  Strings notes;
  if (binary.is_static() && bytes.runtime == 0) {
    notes.emplace_back("No C runtime was recognised in this static file, so all of its code counts "
                       "as the program's.");
  } else if (binary.stripped && binary.is_linked()) {
    notes.emplace_back("Without symbols, code linked in from libgcc and from static libraries "
                       "other than libc counts as the program's.");
    if (binary.is_static()) {
      notes.back() += " So do functions at the end of libc that only the program uses.";
    }
  }
  return notes;
}

} // namespace

bool has_binary_magic(std::string_view start) {
  return start.starts_with("\177ELF") || start.starts_with("!<arch>\n") ||
         start.starts_with("!<thin>\n") || start.starts_with("BC\xc0\xde") ||
         start.starts_with("\xde\xc0\x17\x0b");
}

FileAudit audit_content(const std::string& path, std::string_view content, const Options& options) {
  for (const std::string& name : options.mitigations) {
    if (!contains(mitigation_names(), name)) {
      fail("unknown mitigation '{}'; {}", printable(name), suggestion(name, mitigation_names()));
    }
  }
  const Binary binary = read_named(path, content);
  Decoder decoder;
  Functions functions = find_functions(binary, decoder);
  assign_origins(binary, decoder, functions);
  const Survey survey = survey_of(binary, functions, decoder, options);

  constexpr std::array kinds{"executable", "shared library", "object", "archive"};
  FileAudit audit{.path = path,
                  .soname = binary.soname,
                  .interpreter = binary.interpreter,
                  .needed = binary.needed,
                  .findings =
                      findings_of(survey, options.mitigations.empty() ? mitigation_names()
                                                                      : options.mitigations),
                  .kind = kinds.at(static_cast<std::size_t>(binary.kind)),
                  .stripped = binary.stripped,
                  .functions = functions.size(),
                  .bytes = survey.bytes,
                  .notes = notes_on(binary, survey.bytes)};
  for (const CodeSection& section : binary.sections) {
    audit.code_bytes += section.bytes.size();
  }
  return audit;
}

std::string hash_of_code(const std::vector<fs::path>& programs) {
  Strings hashes;
  for (const auto& program : programs) {
    const MappedFile file(program);
    const Binary binary = read_named(program.string(), file.content());
    for (const CodeSection& section : binary.sections) {
      hashes.push_back(sha256(section.bytes));
    }
  }
  return sha256_of_fields(hashes);
}

FileAudit audit_file(const fs::path& path, const Options& options) {
  return audit_content(path.string(), MappedFile(path).content(), options);
}

} // namespace flagcost::audit
