#include "explain/advice.hpp"

#include <fmt/core.h>

#include <algorithm>

namespace flagcost::explain {

// An override that can be called has a symbol, since a virtual table points to it. So one symbol
// with the method's name and parameters means one implementation, whatever the classes are.
std::string Adviser::on_virtual_call(const Joined& site) const {
  const std::string method = binary::plain_name(site.key);
  const std::size_t start =
      method.rfind(site.detail.substr(std::min(site.detail.rfind("::"), site.detail.size())) + "(");
  if (site.key.empty() || start == std::string::npos) {
    return "";
  }
  Strings implementations; // two classes in anonymous namespaces may share a name
  for (const Program& program : _rebuilt.variant.programs) {
    if (program.code.is_stripped()) {
      return "";
    }
    for (const auto& name : program.code.names()) {
      if (name.ends_with(method.substr(start)) && !contains(name, "thunk to ")) {
        implementations.push_back(name);
      }
    }
  }
  return implementations.size() != 1
             ? ""
             : fmt::format("{} is the only implementation in the programs that the run loads. Mark "
                           "its class final and call it through that type: a direct call needs no "
                           "hardening, and gives up no protection.",
                           implementations.front());
}

std::string Adviser::on_function_pointer(const Joined& site) {
  constexpr std::size_t most_files = 300;
  bool is_local = false;
  if (site.key.empty()) {
    return "";
  }
  std::string target = _index.only_target(site.key, is_local);
  // With no target yet it may get its one elsewhere, but with two it is not worth looking.
  if (!is_local && (!target.empty() || !_index.is_given_anything(site.key))) {
    if (_index.all_files().size() > most_files) {
      return "";
    }
    _index.parse(_index.all_files());
    target = _index.only_target(site.key, is_local);
  }
  if (target.empty() || (!is_local && !_index.failures().empty())) {
    return "";
  }
  return fmt::format("In the files that this build compiles, the pointer is only ever given {0}. "
                     "Call {0} directly, keeping any test for null: that needs no hardening, and "
                     "gives up no protection.",
                     target);
}

std::string Adviser::on_plt_call(const Joined& site) const {
  const bool is_own = std::ranges::any_of(_rebuilt.variant.programs, [&](const Program& program) {
    return contains(program.code.names(), site.detail);
  });
  return fmt::format("The call goes through the PLT, which is an indirect jump. {} A direct call "
                     "gives up no protection.",
                     is_own
                         ? "This build defines the function: link it into the caller's file, and "
                           "there give it hidden visibility or link with -Wl,-Bsymbolic-functions."
                         : "Call it less often, or link its library statically.");
}

bool Adviser::jumps_through_table(Subject& subject, const Joined& site,
                                  const std::string& function) const {
  for (Program& program : subject.programs) {
    for (const auto* routine : program.code.own_routines()) {
      if (routine->name == function &&
          std::ranges::any_of(routine->branches, [&](const auto& branch) {
            return branch.kind == binary::CodeMap::Branch::Kind::indirect_jump &&
                   join({&program, branch.address}, subject, _index) == site;
          })) {
        return true;
      }
    }
  }
  return false;
}

std::string Adviser::on_switch(const Joined& site, const std::string& function) const {
  if (!jumps_through_table(_rebuilt.baseline, site, function) ||
      jumps_through_table(_rebuilt.variant, site, function)) {
    return "";
  }
  return fmt::format("Under {} this switch has a jump table; now it is a tree of comparisons. Test "
                     "the commonest cases before it, or look the result up in a table of data. To "
                     "get the jump table back you would have to exempt the function, which exposes "
                     "that jump to branch target injection (Spectre v2).",
                     _rebuilt.baseline.variant.name);
}

std::string Adviser::advise(const Joined& site, const std::string& function) {
  if (site.kind == "switch") {
    return on_switch(site, function);
  }
  // Under any other flag, a call's time is that of the code around it, and would stay.
  const Strings on_calls{"retpoline", "retpoline-plt", "lfence-thunk", "lfence-before-branch",
                         "lvi-cfi",   "lvi-hardening", "cfi"};
  if (std::ranges::none_of(_rebuilt.variant.variant.mitigations, [&](const std::string& name) {
        return contains(on_calls, name) && !contains(_rebuilt.baseline.variant.mitigations, name);
      })) {
    return "";
  }
  if (site.kind == "virtual-call") {
    return on_virtual_call(site);
  }
  if (site.kind == "function-pointer") {
    return on_function_pointer(site);
  }
  return site.kind == "plt-call" ? on_plt_call(site) : "";
}

} // namespace flagcost::explain
