#pragma once

#include "base/support/text.hpp"

// The two searches among the parts of a set. They know nothing of builds.
namespace flagcost::blame {

using FailsWith = std::function<bool(const Strings& parts)>;

// Returns parts that together cause a failure, and of which none can be left out. The failure must
// show with all `parts`, and not with none. Earlier parts are preferred. `is_enough` is asked
// whenever a part has been found, and may say no where it is not sure.
Strings parts_that_fail(Strings parts, const FailsWith& fails, const FailsWith& is_enough);

// Returns the fewest parts whose removal takes one from each cause. Later parts go first.
Strings fewest_to_drop(const Strings& parts, const std::vector<Strings>& causes);

} // namespace flagcost::blame
