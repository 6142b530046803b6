#include "report/formats/html/frame.hpp"

#include "report/formats/assets.hpp"

namespace flagcost::report {

void add_head(Markup& html, std::string_view title) {
  html.add(R"(<!DOCTYPE html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; img-src data:; style-src 'unsafe-inline'; script-src 'unsafe-inline'">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>{}</title>
<link rel="icon" href="data:,">
<style>
)",
           title);
  html.add_asset(page_css);
  html.add("</style>\n</head>\n");
}

void add_foot(Markup& html) {
  html.add("</main>\n<script>\n");
  html.add_asset(page_js);
  html.add("</script>\n</body>\n</html>\n");
}

} // namespace flagcost::report
