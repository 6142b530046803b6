#pragma once

#include "helpers/helpers.hpp"

#include <nlohmann/json.hpp>

namespace flagcost::test {

// What `script`, the body of a function, returns in a browser whose window has this width.
nlohmann::json in_browser(std::string_view page, int width, const std::string& script);

} // namespace flagcost::test
