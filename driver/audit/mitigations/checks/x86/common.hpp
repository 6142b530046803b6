#pragma once

#include "audit/binary/arch/x86/reader.hpp"
#include "audit/mitigations/scan.hpp"

// What the checks for x86 share. They run only on x86 files, so they may ask about instructions.
namespace flagcost::audit::x86 {

using namespace binary::x86;
using binary::x86::Body;

inline Reader& reader_of(const FileScan& file) {
  return static_cast<Reader&>(*file.reader);
}

inline Position position_of(const Body& body, std::size_t index) {
  return {body.function, body.code[index].address};
}

// Counts a transfer whose thunk is bare, broken, imported or not in the file. Returns false, and
// counts nothing, for any other transfer.
bool count_doubtful_thunk(const Body& body, const Transfer& transfer, SiteCounter& sites);
// A `conclude` step, which explains the sites whose thunks are not in the file.
void explain_unseen_thunks(const FileScan& file, SiteCounter& sites);

// Counts by the rules of -mlvi-cfi, which -mlvi-hardening includes.
void count_fenced_transfers(const Body& body, SiteCounter& sites, Proof proof);

} // namespace flagcost::audit::x86
