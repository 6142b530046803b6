#include "base/support/incident.hpp"

#include "base/support/cbor_log.hpp"

namespace flagcost {

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(StackAddress, file, copy, symbol, address)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Incident, kind, signal, process, stack, code_before, code,
                                   last_words, library, symbol, commands, printed_bytes, unflushed)

void append_incident(const fs::path& file, const Incident& incident) {
  append_to_file(file, to_cbor(incident));
}

std::vector<Incident> read_incidents(const fs::path& file) {
  return read_cbor_log<Incident>(file);
}

} // namespace flagcost
