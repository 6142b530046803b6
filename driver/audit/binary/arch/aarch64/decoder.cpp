#include "audit/binary/arch/aarch64/instruction.hpp"

#include <bit>

// The classes and their fields are those of the Arm Architecture Reference Manual, chapter C4.
namespace flagcost::binary::aarch64 {
namespace {

class WordDecoder {
public:
  WordDecoder(Word word, Address address, std::vector<Step>& steps)
      : _word(word), _steps(steps),
        _instruction{address, 0, word, static_cast<std::uint32_t>(steps.size())} {}

  Instruction run() {
    const Word group = field(25, 4);
    if ((group & 0b1110) == 0b1000) {
      immediate_arithmetic();
    } else if ((group & 0b1110) == 0b1010) {
      branch_or_system();
    } else if ((group & 0b0101) == 0b0100) {
      memory_access();
    } else if ((group & 0b0111) == 0b0101) {
      register_arithmetic();
    } else if ((group & 0b0111) == 0b0111) {
      vector_arithmetic();
    } else if (group == 0b0010 || (group == 0 && bit(31))) { // SVE and SME
      emit(other, general(0));
    } else {
      // udf ends a function that cannot go on. Zero words are also padding.
      _instruction.op = field(16, 16) == 0 ? Op::trap : Op::undecoded;
      emit(exit);
    }
    return _instruction;
  }

private:
  using enum Step::Kind;

  Word field(unsigned lowest, unsigned count) const { return bits(_word, lowest, count); }
  bool bit(unsigned number) const { return field(number, 1) != 0; }
  bool matches(Word fixed, Word pattern) const { return (_word & fixed) == pattern; }

  // The number 31 is the stack pointer in some fields, and zero in the others.
  Register general_or_stack(unsigned lowest) const {
    return static_cast<Register>(field(lowest, 5));
  }
  Register general(unsigned lowest) const {
    return field(lowest, 5) == 31 ? no_register : general_or_stack(lowest);
  }
  Register vector(unsigned lowest) const {
    return static_cast<Register>(first_vector + field(lowest, 3));
  }

  Step& emit(Step::Kind kind, Register destination = no_register, Register source = no_register,
             Register index = no_register, std::int64_t number = 0) {
    // It is filled in place, which is several times as fast as a copy of a fresh one.
    Step& step = _steps.emplace_back();
    step.address = _instruction.address;
    step.number = number;
    step.kind = kind;
    step.destination = destination;
    step.source = source;
    step.index = index;
    return step;
  }

  std::int64_t set_target(Op op, Address start, std::int64_t distance) {
    _instruction.op = op;
    _instruction.target = start + static_cast<Address>(distance);
    return static_cast<std::int64_t>(_instruction.target);
  }

  // A run of ones, rotated within an element and repeated.
  std::int64_t logical_immediate() const {
    const unsigned size = std::bit_floor((field(22, 1) << 6) | (~field(10, 6) & 0x3f) | 2);
    std::uint64_t pattern = ~std::uint64_t{0} >> (63 - (field(10, 6) & (size - 1)));
    for (unsigned width = size; width < 64; width *= 2) {
      pattern |= pattern << width;
    }
    pattern = std::rotr(pattern, static_cast<int>(field(16, 6)));
    return static_cast<std::int64_t>(bit(31) ? pattern : pattern & 0xffff'ffff);
  }

  void immediate_arithmetic() {
    switch (field(23, 3)) {
    case 0b000:
    case 0b001: {
      const std::int64_t distance = signed_bits(_word, 5, 19) * 4 + field(29, 2);
      const Address here = _instruction.address;
      emit(constant, general(0)).number =
          bit(31) ? set_target(Op::page, here & ~0xfffUL, distance * 4096)
                  : set_target(Op::address, here, distance);
      break;
    }
    case 0b010: {
      const std::int64_t number = field(10, 12) << (bit(22) ? 12 : 0);
      if (bit(29)) {
        emit(compare, no_register, general_or_stack(5), no_register, number);
      }
      emit(add, bit(29) ? general(0) : general_or_stack(0), general_or_stack(5), no_register,
           bit(30) ? -number : number);
      break;
    }
    case 0b100:
      logical_with_immediate();
      break;
    case 0b101:
      move_wide();
      break;
    case 0b110: { // a shift to the left or sxtw, unlike the other moves of fields, loses no bits
      const bool widens = field(10, 6) < field(16, 6) || (field(16, 6) == 0 && field(10, 6) == 31);
      emit(widens && field(29, 2) != 1 ? scale : other, general(0), general(5));
      break;
    }
    default:
      emit(other, general(0), general(5));
    }
  }

  void logical_with_immediate() {
    const Word operation = field(29, 2);
    if (operation == 0b11) {
      emit(compare, no_register, general(5));
      emit(other, general(0), general(5));
    } else if (operation == 0b00 || general(5) == no_register) {
      emit(operation == 0 ? mask : constant, general_or_stack(0), general(5), no_register,
           logical_immediate());
    } else {
      emit(other, general_or_stack(0), general(5));
    }
  }

  // movk is taken to fill bits that are zero, as they are after movz.
  void move_wide() {
    const auto number =
        static_cast<std::int64_t>(std::uint64_t{field(5, 16)} << (16 * field(21, 2)));
    if (field(29, 2) == 0b11) {
      emit(add, general(0), general(0), no_register, number);
    } else {
      emit(constant, general(0)).number = field(29, 2) == 0 ? ~number : number;
    }
  }

  void direct_branch(Op op, Step::Kind kind, unsigned lowest, unsigned count) {
    emit(kind).number = set_target(op, _instruction.address, signed_bits(_word, lowest, count) * 4);
  }

  void branch_or_system() {
    if (matches(0x7c00'0000, 0x1400'0000)) {
      direct_branch(bit(31) ? Op::call : Op::jump, bit(31) ? call : jump, 0, 26);
    } else if (matches(0x7c00'0000, 0x3400'0000)) { // cbz, cbnz, tbz and tbnz
      emit(compare, no_register, general(0));
      direct_branch(Op::conditional_jump, branch, 5, bit(25) ? 14 : 19);
    } else if (matches(0xff00'0000, 0x5400'0000)) {
      direct_branch(Op::conditional_jump, branch, 5, 19);
    } else if (matches(0xfe9f'f000, 0xd61f'0000) && field(21, 2) != 0b11) {
      _instruction.op = std::array{Op::indirect_jump, Op::indirect_call, Op::ret}.at(field(21, 2));
      emit(std::array{jump, call, exit}.at(field(21, 2)), no_register, general(5));
    } else if (matches(0xffe0'001f, 0xd420'0000) || matches(0xffff'f000, 0xd69f'0000)) {
      _instruction.op = Op::trap; // brk and eret
      emit(exit);
    } else if (matches(0xffff'ff9f, 0xd503'239f)) { // autiaz, autiasp, autibz and autibsp
      _instruction.op = Op::authenticate;
      emit(other);
    } else {
      emit(other, matches(0xffe0'0000, 0xd520'0000) ? general(0) : no_register); // mrs and sysl
    }
  }

  void access(bool loads, Register data, std::int64_t offset, unsigned size,
              Register index = no_register) {
    Step& step = emit(loads ? load : store, loads ? data : no_register, loads ? no_register : data,
                      index, offset);
    step.base = general_or_stack(5);
    step.size = static_cast<std::uint8_t>(size);
  }

  Register data_register(unsigned lowest) const {
    return bit(26) ? vector(lowest) : general(lowest);
  }

  // Two bits say when the offset is added to the base: 1 is after the access, and 3 before it.
  template <typename Accesses>
  void with_write_back(Word mode, std::int64_t offset, const Accesses& accesses) {
    const Register base = general_or_stack(5);
    if (mode == 3) {
      emit(Step::Kind::add, base, base, no_register, offset);
    }
    accesses(mode % 2 == 0 ? offset : 0);
    if (mode == 1) {
      emit(Step::Kind::add, base, base, no_register, offset);
    }
  }

  void memory_access() {
    if (matches(0x3b00'0000, 0x1800'0000)) {
      set_target(Op::literal, _instruction.address, signed_bits(_word, 5, 19) * 4);
      const bool prefetches = !bit(26) && field(30, 2) == 3;
      emit(load, prefetches ? no_register : data_register(0)).size =
          static_cast<std::uint8_t>(4U << (bit(26) ? field(30, 2) : field(30, 1)));
    } else if (matches(0x3a00'0000, 0x2800'0000)) {
      const unsigned size = 4U << (bit(26) ? field(30, 2) : field(31, 1));
      with_write_back(field(23, 2), signed_bits(_word, 15, 7) * size, [&](std::int64_t offset) {
        // Wide loads are how the copy of a structure is recognised, so each gets the pair's size.
        access(bit(22), data_register(0), offset, bit(22) ? 2 * size : size);
        access(bit(22), data_register(10), offset + size, bit(22) ? 2 * size : size);
      });
    } else if (matches(0x3a00'0000, 0x3800'0000)) {
      single_access();
    } else { // exclusive and ordered accesses, and those of vectors' elements
      access(bit(22), data_register(0), 0, 8);
      _steps.back().clobbers = bit(26) ? 0 : only(general(16));
    }
  }

  void single_access() {
    const bool loads = bit(26) ? bit(22) : field(22, 2) != 0;
    const unsigned size = bit(26) && bit(23) ? 16 : 1U << field(30, 2);
    const bool prefetches = !bit(26) && size == 8 && field(22, 2) == 0b10;
    const Register data = prefetches ? no_register : data_register(0);
    if (bit(24)) {
      access(loads, data, std::int64_t{field(10, 12)} * size, size);
    } else if (!bit(21)) {
      with_write_back(field(10, 2), signed_bits(_word, 12, 9),
                      [&](std::int64_t offset) { access(loads, data, offset, size); });
    } else if (field(10, 2) == 0b10) {
      access(loads, data, 0, size, general(16));
    } else { // atomic operations, and loads that authenticate their base
      access(true, general(0), 0, size);
    }
  }

  void register_arithmetic() {
    const bool sets_flags = field(29, 2) == 0b11 || (bit(24) && bit(29));
    if (!bit(28) && sets_flags) {
      emit(compare, no_register, bit(24) && bit(21) ? general_or_stack(5) : general(5),
           general(16));
    }
    if (matches(0x7fe0'ffe0, 0x2a00'03e0)) { // mov
      emit(general(16) == no_register ? constant : add, general(0), general(16));
    } else if (matches(0x1f20'0000, 0x0b20'0000) && !sets_flags) {
      emit(bit(30) ? difference : sum, general_or_stack(0), general_or_stack(5), general(16));
    } else if (matches(0x1f00'0000, 0x0b00'0000)) {
      emit(bit(30) ? difference : sum, general(0), general(5), general(16));
    } else if (matches(0x1fe0'0000, 0x1a40'0000)) { // ccmp
      emit(compare, no_register, general(5), bit(11) ? no_register : general(16));
    } else if (matches(0x7fe0'0c00, 0x1a80'0000)) { // csel
      emit(choose, general(0), general(5), general(16));
    } else if (matches(0x1f00'0000, 0x1b00'0000)) { // a product, which is added to a third register
      emit(sum, general(0), general(10), general(5));
    } else {
      const bool authenticates = matches(0xffff'd81f, 0xdac1'101e); // autia and autib on x30
      _instruction.op = authenticates ? Op::authenticate : Op::other;
      emit(other, general(0), general(5), general(16));
    }
  }

  void vector_arithmetic() {
    const bool converts = matches(0x5f20'fc00, 0x1e20'0000) || matches(0x5f20'0000, 0x1e00'0000);
    const bool copies = matches(0x9fe0'8400, 0x0e00'0400);
    if (converts ? field(17, 2) == 0b01 || field(16, 3) == 0b111
                 : copies && matches(0x2000'6800, 0x0800)) {
      emit(other, vector(0), general(5));
    } else if (converts || (copies && matches(0x2000'6800, 0x2800))) {
      emit(other, general(0), vector(5));
    } else {
      emit(other, vector(0), matches(0x9ff8'0400, 0x0f00'0400) ? no_register : vector(5)); // movi
    }
  }

  Word _word;
  std::vector<Step>& _steps;
  Instruction _instruction;
};

} // namespace

Instruction decode(Word word, Address address, std::vector<Step>& steps) {
  return WordDecoder(word, address, steps).run();
}

} // namespace flagcost::binary::aarch64
