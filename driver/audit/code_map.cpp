#include "binary/code_map.hpp"

#include "audit/body.hpp"
#include "audit/elf/debug_info.hpp"
#include "audit/elf/reader.hpp"
#include "audit/mapped_file.hpp"
#include "audit/origins.hpp"
#include "audit/x86/idioms.hpp"
#include "support/error.hpp"

#include <algorithm>
#include <set>

namespace flagcost::binary {

using namespace audit;

namespace {

std::vector<CodeMap::Branch> branches_in(const Body& body) {
  using Kind = CodeMap::Branch::Kind;
  std::map<std::size_t, Kind> kinds;
  for (std::size_t index = 0; index < body.code.size(); ++index) {
    const Instruction& one = body.code[index];
    if (one.is_direct_branch() && std::ranges::count(body.plt_stubs, one.target) > 0) {
      kinds[index] = Kind::plt_call;
    } else if (one.op == Op::call) {
      kinds[index] = Kind::direct_call;
    }
  }
  for (const Transfer& branch : body.branches) {
    // A thunk that stands in for a jump, in line, starts with a call of its own.
    const Instruction& one = body.code[branch.index];
    const bool calls = one.is_call() && !may_start_thunk(body.code, branch.index);
    kinds[branch.index] = calls ? Kind::indirect_call : Kind::indirect_jump;
  }
  for (const Transfer& exit : body.returns) {
    if (!exit.is_instruction()) {
      kinds[exit.index] = Kind::thunk_return;
    }
  }
  std::vector<CodeMap::Branch> branches;
  for (const auto& [index, kind] : kinds) {
    const Instruction& one = body.code[index];
    std::size_t first = index;
    while (first > 0 && !body.code[first - 1].is_transfer()) {
      --first;
    }
    branches.push_back({kind, one.address, one.end(), one.is_direct_branch() ? one.target : 0,
                        body.name_used_at(index), body.code[first].address});
  }
  return branches;
}

std::vector<std::pair<Address, std::size_t>> opening_of(Code code) {
  constexpr std::size_t longest = 8; // as many as a processor finishes at once
  std::vector<std::pair<Address, std::size_t>> opening;
  std::int64_t depth = 0;
  for (const Instruction& one : code.first(std::min(code.size(), longest))) {
    const bool is_joined = std::ranges::any_of(code, [&](const Instruction& other) {
      return other.is_direct_branch() && other.op != Op::call && other.target == one.address;
    });
    if (depth < 0 || (is_joined && !opening.empty())) {
      break;
    }
    opening.emplace_back(one.address, depth / 8);
    const std::int64_t growth = one.op == Op::push ? 8 : stack_growth(one);
    if (is_joined || (one.is_transfer() && one.op != Op::conditional_jump) ||
        (growth == 0 && has(one.writes, Reg::rsp))) {
      break;
    }
    depth += growth;
  }
  return opening;
}

Binary read_program(const fs::path& path, std::string_view content) {
  try {
    return read_binary(content);
  } catch (const Error& error) {
    fail("{} {}", path.string(), error.what());
  }
}

} // namespace

struct CodeMap::Content {
  explicit Content(const fs::path& path)
      : name(path.filename().string()), file(path), binary(read_program(path, file.content())),
        reader(binary, functions) {
    Decoder decoder;
    functions = find_functions(binary, decoder);
    assign_origins(binary, decoder, functions);
  }

  std::string name;
  MappedFile file;
  Binary binary;
  Functions functions;
  BodyReader reader;
  std::map<Address, Routine> routines;
};

CodeMap::CodeMap(const fs::path& program) : _content(std::make_unique<Content>(program)) {}

CodeMap::~CodeMap() = default;

std::optional<std::uint64_t> CodeMap::address_of(std::uint64_t offset) const {
  for (const CodeSection& section : _content->binary.sections) {
    const auto start =
        static_cast<std::uint64_t>(section.bytes.data() - _content->file.content().data());
    if (offset - start < section.bytes.size()) {
      return section.address + (offset - start);
    }
  }
  return std::nullopt;
}

const CodeMap::Routine* CodeMap::routine_at(std::uint64_t address) const {
  const Function* function = function_at(_content->functions, address);
  if (!function) {
    return nullptr;
  }
  const auto [entry, is_new] = _content->routines.try_emplace(function->address);
  if (is_new) {
    const Body& body = _content->reader.read(*function);
    entry->second = {.name = function->name.empty()
                                 ? fmt::format("{}+{:#x}", _content->name, function->address)
                                 : plain_name(function->name),
                     .address = function->address,
                     .is_thunk = body.is_thunk,
                     .is_plt = function->origin == Origin::plt,
                     .branches = branches_in(body),
                     .opening = opening_of(body.code)};
  }
  return &entry->second;
}

const CodeMap::Branch* CodeMap::call_before(std::uint64_t address) const {
  const Routine* routine = routine_at(address - 1);
  if (!routine || routine->is_thunk || routine->is_plt) {
    return nullptr;
  }
  const auto found = std::ranges::lower_bound(routine->branches, address, {}, &Branch::end);
  const bool is_call = found != routine->branches.end() && found->end == address &&
                       found->kind != Branch::Kind::indirect_jump &&
                       found->kind != Branch::Kind::thunk_return;
  return is_call ? &*found : nullptr;
}

std::vector<const CodeMap::Routine*> CodeMap::own_routines() const {
  std::vector<const Routine*> own;
  for (const Function& function : _content->functions) {
    const Routine* routine =
        function.origin == Origin::program ? routine_at(function.address) : nullptr;
    if (routine && !routine->is_thunk) {
      own.push_back(routine);
    }
  }
  return own;
}

Strings CodeMap::names() const {
  Strings all;
  std::set<std::pair<Address, std::string>> seen; // a symbol may be in two tables
  for (const Symbol& symbol : _content->binary.symbols) {
    const std::string_view suffix =
        std::string_view(symbol.name)
            .substr(std::min(symbol.name.find('.', 1), symbol.name.size()));
    // Link-time optimisation renames local functions.
    const bool is_whole =
        suffix.empty() || suffix.starts_with(".lto_priv.") || suffix.starts_with(".llvm.");
    if (is_whole && seen.emplace(symbol.address, plain_name(symbol.name)).second) {
      all.push_back(plain_name(symbol.name));
    }
  }
  return all;
}

bool CodeMap::is_stripped() const {
  return _content->binary.stripped;
}

std::string plain_name(std::string_view symbol) {
  return demangled(symbol.substr(0, symbol.find('.', 1)));
}

} // namespace flagcost::binary
