#include "audit/binary/arch/x86/decoder.hpp"

#include <llvm/ADT/StringExtras.h>
#include <llvm/Config/llvm-config.h>
#include <llvm/MC/MCAsmInfo.h>
#include <llvm/MC/MCContext.h>
#include <llvm/MC/MCDisassembler/MCDisassembler.h>
#include <llvm/MC/MCInst.h>
#include <llvm/MC/MCInstrInfo.h>
#include <llvm/MC/MCRegisterInfo.h>
#include <llvm/MC/MCSubtargetInfo.h>
#include <llvm/MC/MCTargetOptions.h>
#include <llvm/MC/TargetRegistry.h>

// NOLINTBEGIN(readability-identifier-naming): LLVM's names, without the header for all its targets
extern "C" void LLVMInitializeX86TargetInfo();
extern "C" void LLVMInitializeX86TargetMC();
extern "C" void LLVMInitializeX86Disassembler();
// NOLINTEND(readability-identifier-naming)

#include <mutex>

namespace flagcost::binary::x86 {

constexpr const char* target_triple = "x86_64-unknown-linux-gnu";

// LLVM installs no header with its opcode numbers, so opcodes are known by how their names start.
// The first match counts.
constexpr auto operations = std::to_array<std::pair<std::string_view, Op>>({
    {"CALL64pcrel", Op::call},
    {"CALLpcrel", Op::call},
    {"CALL", Op::indirect_call},
    {"FARCALL", Op::indirect_call},
    {"JMP_", Op::jump},
    {"JMP", Op::indirect_jump},
    {"FARJMP", Op::indirect_jump},
    {"JCC_", Op::conditional_jump},
    {"JRCXZ", Op::conditional_jump},
    {"JECXZ", Op::conditional_jump},
    {"LOOP", Op::conditional_jump},
    {"RET", Op::ret},
    {"NOOP", Op::nop},
    {"INT3", Op::int3},
    {"HLT", Op::halt},
    {"TRAP", Op::halt},
    {"UD1", Op::ud1},
    {"LFENCE", Op::lfence},
    {"PAUSE", Op::pause},
    {"ENDBR64", Op::endbr},
    {"PUSH64", Op::push},
    {"POP64", Op::pop},
    {"MOV64", Op::mov},
    {"MOV32", Op::mov},
    {"LEA64", Op::lea},
    {"ADD64", Op::add},
    {"SUB64", Op::sub},
    {"CMP64", Op::cmp},
    {"CMP8", Op::cmp},
    {"OR64", Op::bit_or},
    {"OR32", Op::bit_or},
    {"OR8", Op::byte_or},
    {"XOR64", Op::bit_xor},
    {"XOR32", Op::bit_xor},
    {"NOT64", Op::bit_not},
    {"SHL64", Op::shl},
});

// What they do to values. A move adds zero, and an exclusive or can give a constant.
constexpr auto effects = [] {
  using enum Step::Kind;
  return std::to_array<std::pair<std::string_view, Step::Kind>>(
      {{"MOVSX64rr32", scale}, {"MOVSX64rm32", scale}, {"MOVSX", other},     {"MOVZX", other},
       {"MOV", add},           {"VMOV", add},          {"ADD64", sum},       {"ADD32", sum},
       {"SUB64", difference},  {"SUB32", difference},  {"INC", scale},       {"DEC", scale},
       {"SHL64ri", scale},     {"SHL32ri", scale},     {"IMUL64rri", scale}, {"IMUL32rri", scale},
       {"AND64ri", mask},      {"CMOV", choose},       {"CMP64", compare},   {"CMP32", compare},
       {"CMP16", compare},     {"CMP8", compare},      {"TEST", compare},    {"XOR", constant},
       {"PXOR", constant},     {"VXOR", constant},     {"VPXOR", constant}});
}();

template <typename Value, std::size_t size>
Value first_match(const std::array<std::pair<std::string_view, Value>, size>& table,
                  std::string_view name) {
  const auto* found =
      std::ranges::find_if(table, [&](const auto& entry) { return name.starts_with(entry.first); });
  return found == table.end() ? Value::other : found->second;
}

// Loads that have no ordinary memory operand, or that LLVM does not mark.
constexpr auto implicit_loads = std::to_array<std::string_view>(
    {"POP16", "POP64", "POPF", "MOVSB", "MOVSW", "MOVSL", "MOVSQ", "LODS", "CMPSB", "CMPSW",
     "CMPSL", "CMPSQ", "SCAS", "XLAT", "OUTS", "LFS", "LGS", "LSS"});

// Hints and stores that LLVM marks as loads.
constexpr auto false_loads = std::to_array<std::string_view>(
    {"PREFETCH", "CLFLUSH",   "CLWB", "CLDEMOTE", "NOOP",      "UD1",   "STMXCSR", "VSTMXCSR",
     "FXSAVE",   "XSAVE",     "FNST", "FSTENV",   "FSAVE",     "FBSTP", "MOVNTI",  "MMX_MOVNT",
     "VSCATTER", "VPSCATTER", "BND",  "MOVDIRI",  "STTILECFG", "WRSS",  "WRUSS"});

// Loads that gas passes over.
constexpr auto unfenceable_loads =
    std::to_array<std::string_view>({"PUSH", "LEAVE", "CMPXCHG8r", "CMPXCHG16r", "CMPXCHG32",
                                     "CMPXCHG64", "SHLD", "SHRD", "LDTILECFG", "RSTORSSP"});

bool starts_with_any(std::string_view name, std::span<const std::string_view> starts) {
  return std::ranges::any_of(starts, [&](auto start) { return name.starts_with(start); });
}

// What all instructions with one opcode have in common.
struct Opcode {
  bool known = false;
  bool prefix = false;
  bool lock = false;
  bool stores = false;
  bool has_destination = false;
  std::uint8_t width = 8;
  bool compares_strings = false;
  bool is_packed = false;
  Step::Kind effect = Step::Kind::other;
  Op op = Op::other;
  Load load = Load::none;
  std::uint8_t memory = 0xff; // the first of five operands that name memory, if it has them
  RegSet writes = 0;
};

// Moves are left out, since scalar code copies with them too.
bool is_packed_arithmetic(std::string_view name) {
  static constexpr auto of_integers = std::to_array<std::string_view>(
      {"PADD", "PSUB", "PMUL", "PMADD", "PMAX", "PMIN", "PCMP", "PSAD", "PAVG", "PAND", "POR",
       "PXOR", "PSLL", "PSRL", "PSRA"});
  static constexpr auto of_fractions = std::to_array<std::string_view>(
      {"ADD", "SUB", "MUL", "DIV", "MIN", "MAX", "AND", "OR", "XOR", "FMADD", "FNMADD"});
  name.remove_prefix(name.starts_with('V') ? 1 : 0);
  return starts_with_any(name, of_integers) ||
         (starts_with_any(name, of_fractions) && (contains(name, "PS") || contains(name, "PD")));
}

std::uint8_t width_of(std::string_view name) {
  constexpr auto widths = std::to_array<std::pair<std::string_view, std::uint8_t>>({{"MOV8", 1},
                                                                                    {"MOV16", 2},
                                                                                    {"MOV32", 4},
                                                                                    {"MOVSS", 4},
                                                                                    {"MOVAP", 16},
                                                                                    {"MOVUP", 16},
                                                                                    {"MOVDQ", 16},
                                                                                    {"_FP80", 16}});
  if (name.ends_with("rm8") || (contains(name, "8rm") && !contains(name, "128"))) {
    return 1;
  }
  const auto* found =
      std::ranges::find_if(widths, [&](const auto& entry) { return contains(name, entry.first); });
  return found == widths.end() ? 8 : found->second;
}

Load load_of(std::string_view name, const Opcode& opcode, bool may_load) {
  if (opcode.op <= Op::ret || starts_with_any(name, false_loads)) {
    return Load::none;
  }
  if (starts_with_any(name, implicit_loads)) {
    return Load::fenceable;
  }
  // These name their address without base and index.
  const bool absolute = name.starts_with("MOV") && contains(name, "ao");
  const bool masked_store = contains(name, "MASKMOV") && name.ends_with("mr");
  if (!may_load || masked_store || (opcode.memory == 0xff && !absolute && name != "LEAVE64")) {
    return Load::none;
  }
  const bool bit_test = name.starts_with("BT") && name.ends_with("mr");
  return bit_test || starts_with_any(name, unfenceable_loads) ? Load::unfenceable : Load::fenceable;
}

// LLVM's description of the architecture, which all decoders share.
struct LlvmTarget {
  const llvm::Target* target = nullptr;
  std::unique_ptr<llvm::MCRegisterInfo> registers;
  std::unique_ptr<llvm::MCAsmInfo> assembly;
  std::unique_ptr<llvm::MCSubtargetInfo> subtarget;
  std::unique_ptr<llvm::MCInstrInfo> instructions;
  std::vector<Reg> families; // the general register that each of LLVM's registers is part of
  unsigned fs = 0;
  unsigned gs = 0;

  LlvmTarget() {
    LLVMInitializeX86TargetInfo();
    LLVMInitializeX86TargetMC();
    LLVMInitializeX86Disassembler();
    std::string problem;
    using Triple = std::conditional_t<LLVM_VERSION_MAJOR >= 22, llvm::Triple, std::string>;
    const Triple triple(target_triple);
    target = llvm::TargetRegistry::lookupTarget(triple, problem);
    if (!target) {
      fail("cannot be decoded: {}", problem);
    }
    registers.reset(target->createMCRegInfo(triple));
    assembly.reset(target->createMCAsmInfo(*registers, triple, llvm::MCTargetOptions()));
    subtarget.reset(target->createMCSubtargetInfo(triple, "", ""));
    instructions.reset(target->createMCInstrInfo());
    name_registers();
  }

  void name_registers() {
    constexpr auto names = std::to_array<std::string_view>(
        {"RAX", "RCX", "RDX", "RBX", "RSP", "RBP", "RSI", "RDI", "R8", "R9", "R10", "R11", "R12",
         "R13", "R14", "R15", "RIP"});
    families.assign(registers->getNumRegs(), Reg::other);
    families[0] = Reg::none;
    for (unsigned number = 1; number < families.size(); ++number) {
      const std::string_view name = registers->getName(number);
      fs = name == "FS" ? number : fs;
      gs = name == "GS" ? number : gs;
      const auto* found = std::ranges::find(names, name);
      const bool is_argument = name.size() == 4 && name >= "ZMM0" && name <= "ZMM7";
      if (found != names.end() || is_argument) {
        for (const auto part : registers->subregs_inclusive(number)) {
          families[part] = static_cast<Reg>(
              is_argument ? static_cast<int>(Reg::xmm0) + name[3] - '0' : found - names.begin());
        }
      }
    }
  }

  Opcode describe(unsigned number) const {
    const std::string_view name = instructions->getName(number);
    const llvm::MCInstrDesc& description = instructions->get(number);
    Opcode opcode{.known = true,
                  .prefix = name.ends_with("_PREFIX"),
                  .lock = name == "LOCK_PREFIX",
                  .has_destination = description.getNumDefs() > 0};
    opcode.op = first_match(operations, name);
    opcode.effect = first_match(effects, name);
    opcode.width = width_of(name);
    opcode.is_packed = is_packed_arithmetic(name);
    opcode.compares_strings =
        name.size() == 5 && (name.starts_with("SCAS") || name.starts_with("CMPS"));
    const auto operands = description.operands();
    const auto is_memory = [](const auto& operand) {
      return operand.OperandType == llvm::MCOI::OPERAND_MEMORY;
    };
    if (opcode.op == Op::lea) {
      opcode.memory = 1;
    } else if (llvm::count_if(operands, is_memory) >= 5) {
      opcode.memory =
          static_cast<std::uint8_t>(llvm::find_if(operands, is_memory) - operands.begin());
    }
    opcode.load = load_of(name, opcode, description.mayLoad());
    opcode.stores = description.mayStore() && opcode.memory != 0xff && opcode.op > Op::ret;
    for (const auto implicit : description.implicit_defs()) {
      opcode.writes |= set_of(families[implicit]);
    }
    return opcode;
  }
};

const LlvmTarget& llvm_target() {
  static const LlvmTarget instance;
  return instance;
}

class Decoder::Engine {
public:
  Instruction decode(std::string_view bytes, Address address) {
    constexpr std::size_t longest_instruction = 15;
    bytes = bytes.substr(0, longest_instruction);
    Instruction result{.address = address};
    // LLVM gives some prefixes as instructions of their own.
    for (std::uint64_t offset = 0, size = 0; offset < bytes.size(); offset += size) {
      _raw.clear();
      if (_disassembler->getInstruction(
              _raw, size, llvm::arrayRefFromStringRef(bytes.substr(offset)), address + offset,
              _comments) != llvm::MCDisassembler::Success ||
          size == 0) {
        break;
      }
      Opcode& opcode = _opcodes[_raw.getOpcode()];
      if (!opcode.known) {
        opcode = _llvm.describe(_raw.getOpcode());
      }
      result.locked |= opcode.lock;
      if (!opcode.prefix) {
        result.size = static_cast<std::uint8_t>(offset + size);
        translate(opcode, result);
        if (opcode.compares_strings &&
            bytes.substr(0, result.size).find_first_of("\xf2\xf3") != std::string_view::npos) {
          result.load = Load::repeated;
        }
        break;
      }
    }
    return result;
  }

private:
  Reg family(unsigned index) const {
    const llvm::MCOperand& operand = _raw.getOperand(index);
    return operand.isReg() ? _llvm.families[operand.getReg()] : Reg::none;
  }

  void translate_memory(unsigned first, Instruction& result) const {
    const llvm::MCOperand& displacement = _raw.getOperand(first + 3);
    const llvm::MCOperand& segment = _raw.getOperand(first + 4);
    result.has_memory = true;
    result.base = family(first);
    result.index = family(first + 2);
    result.displacement =
        displacement.isImm() ? static_cast<std::int32_t>(displacement.getImm()) : 0;
    result.thread_local_memory =
        segment.isReg() && (segment.getReg() == _llvm.fs || segment.getReg() == _llvm.gs);
    if (result.base == Reg::rip) {
      result.target = result.end() + static_cast<Address>(std::int64_t{result.displacement});
    }
  }

  void translate(const Opcode& opcode, Instruction& result) const {
    result.op = opcode.op;
    result.load = opcode.load;
    result.effect = opcode.effect;
    result.width = opcode.width;
    result.is_packed = opcode.is_packed;
    result.stores = opcode.stores;
    result.writes = opcode.writes;
    const unsigned count = _raw.getNumOperands();
    for (unsigned i = 0; i < count; ++i) {
      const llvm::MCOperand& operand = _raw.getOperand(i);
      if (i == opcode.memory && i + 5 <= count) {
        translate_memory(i, result);
        i += 4;
      } else if (operand.isImm() && !result.has_immediate) {
        result.has_immediate = true;
        result.immediate = operand.getImm();
      } else if (operand.isReg() && i == 0 && opcode.has_destination) {
        result.destination = family(i);
        result.writes |= set_of(result.destination);
      } else if (operand.isReg()) {
        result.first_source = std::exchange(result.source, family(i));
      }
    }
    if (result.is_direct_branch()) {
      result.target = result.end() + static_cast<Address>(std::exchange(result.immediate, 0));
      result.has_immediate = false;
    }
  }

  const LlvmTarget& _llvm = llvm_target();
  llvm::MCContext _context{llvm::Triple(target_triple), _llvm.assembly.get(), _llvm.registers.get(),
                           _llvm.subtarget.get()};
  std::unique_ptr<llvm::MCDisassembler> _disassembler{
      _llvm.target->createMCDisassembler(*_llvm.subtarget, _context)};
  std::vector<Opcode> _opcodes = std::vector<Opcode>(_llvm.instructions->getNumOpcodes());
  llvm::raw_null_ostream _comments;
  llvm::MCInst _raw;
};

Decoder::Decoder() : _engine(std::make_unique<Engine>()) {}
Decoder::~Decoder() = default;

std::shared_ptr<Decoder> Decoder::borrow() {
  static std::mutex mutex;
  static std::vector<std::unique_ptr<Decoder>> idle;
  const std::lock_guard lock(mutex);
  std::unique_ptr<Decoder> decoder =
      idle.empty() ? std::make_unique<Decoder>() : std::move(idle.back());
  idle.resize(idle.empty() ? 0 : idle.size() - 1);
  return {decoder.release(), [](Decoder* returned) {
            std::unique_ptr<Decoder> owned(returned);
            if (const std::lock_guard held(mutex); !owned->_cache.is_crowded()) {
              idle.push_back(std::move(owned));
            }
          }};
}

// These bytes are too few for the cache, or new to it.
std::size_t Decoder::decode_rare(std::string_view bytes, Address address, Instruction& result) {
  std::array<char, DecodeCache::window> room{};
  bytes.copy(room.data(), room.size());
  const std::string_view padded(room.data(), room.size());
  if (_cache.find(padded, address, result) == 0 || result.size > bytes.size()) {
    result = decode_afresh(bytes, address);
    _cache.remember(padded, result, std::bind_front(&Decoder::decode_afresh, this));
  }
  return result.size;
}

Instruction Decoder::decode_afresh(std::string_view bytes, Address address) {
  return _engine->decode(bytes, address);
}

} // namespace flagcost::binary::x86
