#include "audit/mitigations/checks/exposed_frame.hpp"

#include "audit/mitigations/checks/checked_calls.hpp"

namespace flagcost::audit {
namespace {

using binary::Exposure;
using binary::Flow;

// Compilers call these by themselves, on temporaries that are no variable of the source.
bool may_be_compilers_call(const Body& body, const binary::Call& call) {
  static const Strings copies{"memcpy", "memmove", "memset"};
  static const Strings arithmetic{"sincos", "sincosf", "sincosl", "__divmodti4", "__udivmodti4"};
  const std::string_view name = body.name_used_at(call.address);
  return contains(arithmetic, name) || name.starts_with("__atomic_") ||
         (contains(copies, name) && call.arguments[2].kind == binary::Argument::Kind::constant);
}

bool may_be_copy_of_argument(const Body& body, const Flow& flow, const Exposure& exposure) {
  // The C library's functions for strings and memory take no structure.
  const std::string_view callee = body.name_used_at(exposure.address);
  if (!flow.passes_copies || exposure.kind != Exposure::Kind::passed || callee.starts_with("str") ||
      callee.starts_with("mem")) {
    return false;
  }
  return exposure.may_be_copy || std::ranges::any_of(flow.calls, [&](const binary::Call& call) {
           return call.arguments[0].kind == binary::Argument::Kind::frame &&
                  static_cast<std::int32_t>(call.arguments[0].value) == exposure.offset &&
                  body.name_used_at(call.address) == "memcpy" && may_be_compilers_call(body, call);
         });
}

// The start-up files of a program in Rust are gcc's.
bool is_from_gcc(const Body& body) {
  return body.binary->has_only_gcc_code() && body.function->language != Language::rust;
}

bool is_certain(const Body& body, const Flow& flow, const Exposure& exposure) {
  if (exposure.kind == Exposure::Kind::passed && !exposure.may_be_parameter &&
      fills_local_buffer(body, *flow.call_at(exposure.address))) {
    return true;
  }
  // gcc gives no canary for taking the address of a parameter, or for indexing the bytes of a
  // number. A parameter of an empty class takes a byte, which nothing fills.
  const bool may_be_empty = body.binary->has_cxx_code && exposure.offset % 2 != 0 &&
                            exposure.kind != Exposure::Kind::indexed;
  if (!body.binary->has_clang_code &&
      (exposure.may_be_parameter || exposure.may_be_scalar || may_be_empty ||
       may_be_copy_of_argument(body, flow, exposure))) {
    return false;
  }
  // clang sees that such a pointer stays within its variable.
  if (exposure.kind == Exposure::Kind::chosen) {
    return is_from_gcc(body);
  }
  return exposure.kind != Exposure::Kind::passed ||
         (!exposure.may_be_scratch &&
          !may_be_compilers_call(body, *flow.call_at(exposure.address)));
}

ExposedFrame judge(const Body& body, const Flow& flow) {
  ExposedFrame frame;
  for (const Exposure& exposure : flow.exposures) {
    frame.likely = frame.likely.value_or(exposure.address);
    if (is_certain(body, flow, exposure)) {
      frame.certain = exposure.address;
      frame.indexes_bytes = exposure.reaches_bytes;
      frame.passed = exposure.kind == Exposure::Kind::passed ? frame.certain : std::nullopt;
      break;
    }
  }
  return frame;
}

} // namespace

ExposedFrame find_exposed_frame(const Body& body) {
  if (body.function->is_cold_part) {
    return {};
  }
  ExposedFrame frame{.certain = body.stack.variable_step};
  for (std::size_t reach = 0;
       !frame.certain && body.stack.frame_address && reach < Body::reaches.size(); ++reach) {
    frame = judge(body, body.flow(reach));
    // A number that is filled by bytes is loaded only afterwards.
    if (frame.indexes_bytes && reach + 1 < Body::reaches.size()) {
      frame = judge(body, body.flow());
      break;
    }
  }
  // Only gcc guards a function that never returns.
  if (frame.certain && !body.has_returns && !body.has_direct_tail_calls &&
      (!is_from_gcc(body) || body.binary->is_static())) {
    frame = {.likely = frame.certain};
  }
  return frame;
}

} // namespace flagcost::audit
