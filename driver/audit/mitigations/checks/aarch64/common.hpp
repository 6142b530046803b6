#pragma once

#include "audit/binary/arch/aarch64/reader.hpp"
#include "audit/mitigations/scan.hpp"

// What the checks for AArch64 share. They run only on its files, so they may ask about
// instructions.
namespace flagcost::audit::aarch64 {

using namespace binary::aarch64;
using binary::Step;
using binary::aarch64::Body;

inline bool is_marked_for_bti(const binary::Image& image) {
  return (image.features & bti_feature) != 0;
}

} // namespace flagcost::audit::aarch64
