#include "audit/binary/arch/aarch64/reader.hpp"

#include <llvm/BinaryFormat/ELF.h>

#include <cstring>

namespace flagcost::binary::aarch64 {
namespace {

using namespace llvm::ELF;

RelocationKind relocation_kind(std::uint32_t type) {
  switch (type) {
  case R_AARCH64_ABS64:
  case R_AARCH64_AUTH_ABS64:
    return RelocationKind::pointer;
  case R_AARCH64_RELATIVE:
    return RelocationKind::relative;
  case R_AARCH64_IRELATIVE:
    return RelocationKind::resolver;
  case R_AARCH64_JUMP_SLOT:
  case R_AARCH64_GLOB_DAT:
  case R_AARCH64_TLS_TPREL64:
    return RelocationKind::import_slot;
  case R_AARCH64_NONE:
  case R_AARCH64_COPY:
  case R_AARCH64_TLS_DTPMOD64:
  case R_AARCH64_TLS_DTPREL64:
  case R_AARCH64_TLSDESC:
    return RelocationKind::other;
  default:
    return RelocationKind::unknown;
  }
}

constexpr Word with_field(Word word, Address value, unsigned lowest, unsigned count) {
  return (word ^ (bits(word, lowest, count) << lowest)) |
         (bits(static_cast<Word>(value), 0, count) << lowest);
}

constexpr Word with_distance(Word adr, Address distance) {
  return with_field(with_field(adr, distance, 29, 2), distance >> 2, 5, 19);
}

Word relocated_word(std::uint32_t type, Address place, Address value, Word word) {
  constexpr Word add_immediate = 0x9100'0000;
  constexpr Word adr = 0x1000'0000;
  constexpr Address adr_reach = 1 << 20;
  const Address low = value & 0xfff;
  switch (type) {
  case R_AARCH64_ABS32:
    return static_cast<Word>(value);
  case R_AARCH64_PREL32:
    return static_cast<Word>(value - place);
  case R_AARCH64_CALL26:
  case R_AARCH64_JUMP26:
    return with_field(word, (value - place) >> 2, 0, 26);
  case R_AARCH64_CONDBR19:
  case R_AARCH64_LD_PREL_LO19:
    return with_field(word, (value - place) >> 2, 5, 19);
  case R_AARCH64_TSTBR14:
    return with_field(word, (value - place) >> 2, 5, 14);
  case R_AARCH64_ADR_PREL_LO21:
    return with_distance(word, value - place);
  case R_AARCH64_ADR_PREL_PG_HI21:
  case R_AARCH64_ADR_GOT_PAGE:
  case R_AARCH64_TLSIE_ADR_GOTTPREL_PAGE21:
    return with_distance(word, (value >> 12) - (place >> 12));
  case R_AARCH64_LD64_GOT_LO12_NC: // the load becomes an addition, as linkers can make it
  case R_AARCH64_TLSIE_LD64_GOTTPREL_LO12_NC:
    return with_field(add_immediate | bits(word, 0, 10), low, 10, 12);
  case R_AARCH64_LD64_GOTPAGE_LO15: // these loads become an adr, if that reaches far enough
  case R_AARCH64_GOT_LD_PREL19:
    return value - place + adr_reach < 2 * adr_reach
               ? with_distance(adr | bits(word, 0, 5), value - place)
               : word;
  case R_AARCH64_MOVW_UABS_G0_NC: // the addresses of objects take only 32 bits
    return with_field(word, value, 5, 16);
  case R_AARCH64_MOVW_UABS_G1_NC:
    return with_field(word, value >> 16, 5, 16);
  case R_AARCH64_ADD_ABS_LO12_NC:
  case R_AARCH64_LDST8_ABS_LO12_NC:
    return with_field(word, low, 10, 12);
  case R_AARCH64_LDST64_ABS_LO12_NC:
    return with_field(word, low >> 3, 10, 12);
  default:
    return word;
  }
}

bool relocate(std::uint32_t type, Address place, Address value, std::span<char> bytes) {
  if (type == R_AARCH64_ABS64 || type == R_AARCH64_PREL64) {
    value -= type == R_AARCH64_PREL64 ? place : 0;
    return bytes.size() >= sizeof value && std::memcpy(bytes.data(), &value, sizeof value);
  }
  Word word = 0;
  if (bytes.size() < word_size) { // only fields that are not read here are shorter
    return !bytes.empty() && relocated_word(type, place, value, word) == word;
  }
  std::memcpy(&word, bytes.data(), word_size);
  word = relocated_word(type, place, value, word);
  return std::memcpy(bytes.data(), &word, word_size);
}

std::unique_ptr<CodeReader> make_reader(const Binary& binary) {
  return std::make_unique<Reader>(binary);
}

} // namespace

constexpr std::array<Feature, 1> features{
    {{.name = "bti", .bit = bti_feature, .is_per_process = false}}};

const Architecture architecture{.name = "aarch64",
                                .elf_machine = EM_AARCH64,
                                .feature_property = GNU_PROPERTY_AARCH64_FEATURE_1_AND,
                                .features = features,
                                .multiarch = "aarch64-linux-gnu",
                                .relocation_kind = relocation_kind,
                                .relocate = relocate,
                                .make_reader = make_reader};

} // namespace flagcost::binary::aarch64
