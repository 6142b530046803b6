#include "audit/mitigations/audit.hpp"
#include "study/explain/annotate.hpp"

namespace flagcost::explain {
namespace {

// An override that can be called has a symbol, since a virtual table points to it. So one symbol
// with the method's name and parameters means one implementation, whatever the classes are.
std::optional<std::string> only_implementation(const Construct& call, const ComparedBuild& build) {
  const std::string method = binary::plain_name(call.callee);
  const std::size_t start =
      method.rfind(call.detail.substr(std::min(call.detail.rfind("::"), call.detail.size())) + "(");
  if (start == std::string::npos) {
    return std::nullopt;
  }
  Strings implementations; // keeps repeats: classes in anonymous namespaces may share a name
  for (const LoadedProgram& program : build.programs) {
    if (program.code.binary().stripped) {
      return std::nullopt;
    }
    for (const auto& name : program.code.names()) {
      if (name.ends_with(method.substr(start)) && !contains(name, "thunk to ")) {
        implementations.push_back(name);
      }
    }
  }
  return implementations.size() == 1 ? std::optional(implementations.front()) : std::nullopt;
}

std::optional<std::string> advise_on_call(const Construct& call, const ComparedBuild& build,
                                          SourceIndex& index) {
  if (call.kind == ConstructKind::virtual_call) {
    if (const auto implementation = only_implementation(call, build)) {
      return *implementation + " is the only implementation in the programs that the run loads. "
                               "Mark its class final and call it through that type: a direct call "
                               "needs no hardening, and gives up no protection.";
    }
  } else if (call.kind == ConstructKind::function_pointer && !call.callee.empty()) {
    if (const auto target = index.only_target(call.callee)) {
      return fmt::format("In the files that this build compiles, the pointer is only ever given "
                         "{0}. Call {0} directly, keeping any test for null: that needs no "
                         "hardening, and gives up no protection.",
                         *target);
    }
  } else if (call.kind == ConstructKind::plt_call) {
    const bool is_own = std::ranges::any_of(build.programs, [&](const LoadedProgram& program) {
      return contains(program.code.names(), call.detail);
    });
    return fmt::format(
        "The call goes through the PLT, which is an indirect jump. {} A direct call gives up no "
        "protection.",
        is_own ? "This build defines the function: link it into the caller's file, and there give "
                 "it hidden visibility or link with -Wl,-Bsymbolic-functions."
               : "Call it less often, or link its library statically.");
  }
  return std::nullopt;
}

} // namespace

bool hardens_indirect_calls(const BuildPair& builds) {
  const Strings added =
      without(builds.variant.variant.mitigations, builds.baseline.variant.mitigations);
  return std::ranges::any_of(transformed(added, audit::mitigation_named),
                             &audit::Mitigation::hardens_indirect_calls);
}

std::optional<std::string> advise(const Construct& construct, const std::string& function,
                                  BuildPair& builds, SourceIndex& index) {
  const auto has_jump_table = [&](ComparedBuild& build) {
    return std::ranges::any_of(build.indirect_branches()[function], [&](CodeAddress jump) {
      return jump.branch()->kind == Branch::Kind::indirect_jump && locate(jump, index) == construct;
    });
  };
  if (construct.kind == ConstructKind::switch_statement && has_jump_table(builds.baseline) &&
      !has_jump_table(builds.variant)) {
    return fmt::format("Under {} this switch has a jump table; now it is a tree of comparisons. "
                       "Test the commonest cases before it, or look the result up in a table of "
                       "data. To get the jump table back you would have to exempt the function, "
                       "which exposes that jump to branch target injection (Spectre v2).",
                       builds.baseline.variant.name);
  }
  return hardens_indirect_calls(builds) ? advise_on_call(construct, builds.variant, index)
                                        : std::nullopt;
}

} // namespace flagcost::explain
