#include "helpers/browser.hpp"

namespace flagcost::test {

nlohmann::json in_browser(std::string_view page, int width, const std::string& script) {
  const TemporaryFolder folder;
  write_file(folder / "page.html", page);
  // A frame can be narrower than the narrowest window.
  write_file(
      folder / "frame.html",
      fmt::format(R"(<iframe src="page.html" style="width:{}px;height:900px"></iframe><script>
onload = () => {{ document.body.textContent = 'FOUND' + JSON.stringify((document => {{ {} }})(frames[0].document)) + 'END'; }};
</script>)",
                  width, script));
  const std::string dom = must_run(
      folder.path(),
      R"(HOME=$PWD chromium --headless --no-sandbox --disable-gpu --disable-background-networking \
--host-resolver-rules='MAP * ~NOTFOUND' --allow-file-access-from-files --user-data-dir=profile --dump-dom "file://$PWD/frame.html")");
  const auto start = dom.find("FOUND") + 5;
  return nlohmann::json::parse(dom.substr(start, dom.rfind("END") - start));
}

} // namespace flagcost::test
