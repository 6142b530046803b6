#include "audit/mitigations/checks/aarch64/common.hpp"

#include <set>

namespace flagcost::audit::aarch64::pac_ret {

// What has happened on a path since a return address came from memory.
struct Path {
  std::size_t index = 0;
  binary::Register holder = link_register;
  bool is_checked = false;
  bool frees_frame = false;

  auto operator<=>(const Path&) const = default;
};

// Returns whether the register still holds the address after this instruction.
bool advance(const Body& body, Path& path) {
  const Instruction& one = body.code[path.index];
  constexpr Word checks_x17 = 0xd503'219f; // autia1716, and autib1716 with one more bit
  path.is_checked |= (one.op == Op::authenticate && path.holder == link_register) ||
                     ((one.word & ~Word{0x40}) == checks_x17 && path.holder == 17);
  bool is_kept = !one.is_call(); // a return after a call needs a load of its own
  for (const Step& step : body.steps_of(path.index)) {
    if (step.kind == Step::Kind::add && step.source == path.holder &&
        step.destination == link_register) {
      path.holder = link_register;
    } else if (step.destination == path.holder) {
      is_kept = one.op == Op::authenticate;
    }
    path.frees_frame |= step.destination == stack_pointer;
  }
  return is_kept;
}

// The link register can also serve as an ordinary one, so a jump is a tail call only if the frame
// was given up on the way.
bool leaves(const Body& body, const Path& path) {
  const Instruction& one = body.code[path.index];
  if (one.op == Op::ret) {
    return (is_authenticated_return(one.word) ? link_register : bits(one.word, 5, 5)) ==
           path.holder;
  }
  return path.frees_frame && path.holder == link_register &&
         (one.op == Op::indirect_jump || (one.is_direct_branch() && !one.is_call() &&
                                          body.index_of(one.target) >= body.code.size()));
}

// Starts a path at each load of the link register, and of any register that is moved to it or
// returned through.
std::vector<Path> loads_of_return_addresses(const Body& body) {
  binary::Registers holders = binary::only(link_register);
  for (const Step& step : body.steps) {
    if (step.kind == Step::Kind::exit ||
        (step.kind == Step::Kind::add && step.destination == link_register)) {
      holders |= binary::only(step.source);
    }
  }
  holders &= ~binary::only(binary::no_register);
  std::vector<Path> paths;
  for (const Step& step : body.steps) {
    if (step.kind == Step::Kind::load && (holders & binary::only(step.destination)) != 0) {
      const std::size_t index = body.index_of(step.address);
      paths.push_back({index + 1, step.destination, false,
                       body.steps_of(index).back().destination == stack_pointer});
    }
  }
  return paths;
}

void scan(const Body& body, SiteCounter& sites) {
  std::vector<Path> paths = loads_of_return_addresses(body);
  std::set<Path> seen;
  std::map<Address, bool> exits; // with whether every path to it checks the address
  while (!paths.empty()) {
    Path path = paths.back();
    paths.pop_back();
    for (; path.index < body.code.size() && seen.insert(path).second; ++path.index) {
      const Instruction& one = body.code[path.index];
      if (leaves(body, path)) {
        exits.try_emplace(one.address, true).first->second &=
            path.is_checked || is_authenticated_return(one.word);
      }
      if (!advance(body, path)) {
        break;
      }
      if (one.is_direct_branch()) {
        paths.emplace_back(path).index = body.index_of(one.target);
      }
      if (one.ends_flow()) {
        break;
      }
    }
  }
  for (const auto& [address, is_checked] : exits) {
    if (is_checked) {
      sites.protect(body.function);
    } else {
      sites.miss({body.function, address},
                 "returns to an address from memory without checking its signature; compile with "
                 "-mbranch-protection=standard, and in assembly add paciasp and autiasp");
    }
  }
}

extern const Mitigation mitigation{
    .name = "pac-ret",
    .description = "Return addresses are signed while they lie in memory",
    .sites = "Returns and tail calls after the return address was loaded. A leaf has none.",
    .protected_by = "An authentication on every path from the load, or `retaa` or `retab`",
    .not_proven = "That the processor has pointer authentication; older ones skip the instructions",
    .only_on = &architecture,
    .scan = with_instructions<scan>};

} // namespace flagcost::audit::aarch64::pac_ret
