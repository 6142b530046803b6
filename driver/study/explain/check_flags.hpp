#pragma once

#include "base/model/explanation.hpp"
#include "base/model/variant.hpp"

#include <map>

namespace flagcost::explain {

// The memory-safety flags that a variant has and its baseline lacks.
class CheckFlags {
public:
  CheckFlags(const Variant& variant, const Variant& baseline);

  // Returns the last of the added flags that holds this piece of text, or no text. -fhardened holds
  // the flags that it stands for.
  std::string with(std::string_view piece) const;
  Strings sanitizers() const;
  bool any() const;
  // These add no check, but can keep a loop from being optimised.
  Strings limits_on_optimiser() const;
  // Whether another of the variant's flags slows all code, so that its cost could pass for a
  // check's.
  bool slows_all_code() const { return _slows_all_code; }
  bool is_clang() const { return _is_clang; }

  // Names the part of the variant that has this flag, if the variant is a set.
  std::string part_with(const std::string& flag) const;
  // Whether --ablate takes the variant by its name.
  bool has_parts() const { return !_parts.empty(); }

private:
  Strings _added;
  bool _is_clang = false;
  bool _slows_all_code = false;
  std::map<std::string, Strings> _parts; // the options of each
};

} // namespace flagcost::explain
