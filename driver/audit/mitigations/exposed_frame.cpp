#include "audit/mitigations/exposed_frame.hpp"

namespace flagcost::audit {
namespace {

using binary::Exposure;

// Compilers call these by themselves, on temporaries that are no variable of the source.
bool may_be_compilers_call(const Body& body, Address call) {
  static const Strings copies{"memcpy", "memmove", "memset"};
  static const Strings arithmetic{"sincos", "sincosf", "sincosl", "__divmodti4", "__udivmodti4"};
  const std::string_view name = body.name_used_at(call);
  return contains(arithmetic, name) || name.starts_with("__atomic_") ||
         (contains(copies, name) &&
          body.flow().call_at(call)->arguments[2].kind == binary::Argument::Kind::constant);
}

bool may_be_copy_of_argument(const Body& body, const Exposure& exposure) {
  return body.flow().passes_copies &&
         std::ranges::any_of(body.flow().calls, [&](const binary::Call& call) {
           return call.arguments[0].kind == binary::Argument::Kind::frame &&
                  static_cast<std::int32_t>(call.arguments[0].value) == exposure.offset &&
                  body.name_used_at(call.address) == "memcpy" &&
                  may_be_compilers_call(body, call.address);
         });
}

bool is_certain(const Body& body, const Exposure& exposure) {
  // gcc gives no canary for taking the address of a parameter. One of an empty class takes a byte,
  // which nothing fills.
  if (!body.binary->has_clang_code &&
      (exposure.may_be_parameter || may_be_copy_of_argument(body, exposure) ||
       (body.binary->has_cxx_code && exposure.offset % 2 != 0 &&
        exposure.kind != Exposure::Kind::indexed))) {
    return false;
  }
  return exposure.kind != Exposure::Kind::passed ||
         (!exposure.may_be_scratch && !may_be_compilers_call(body, exposure.address));
}

} // namespace

ExposedFrame find_exposed_frame(const Body& body) {
  ExposedFrame frame;
  if (body.function->is_cold_part || body.function->owner == Owner::plt) {
    return frame;
  }
  frame.certain = body.stack.variable_step;
  if (!frame.certain && body.stack.addresses_frame) {
    for (const Exposure& exposure : body.flow().exposures) {
      frame.likely = frame.likely.value_or(exposure.address);
      if (is_certain(body, exposure)) {
        frame.certain = exposure.address;
        frame.passed = exposure.kind == Exposure::Kind::passed ? frame.certain : std::nullopt;
        break;
      }
    }
  }
  // Only gcc guards a function that never returns.
  if (frame.certain && !body.has_returns &&
      (!body.binary->has_only_gcc_code() || body.binary->is_static())) {
    frame.likely = std::exchange(frame.certain, std::nullopt);
  }
  return frame;
}

} // namespace flagcost::audit
