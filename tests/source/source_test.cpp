#include "build/source/fetch.hpp"
#include "build/source/obtain.hpp"
#include "build/source/source_cache.hpp"
#include "helpers/helpers.hpp"

namespace flagcost::source {

TEST_CASE("both formats of apt's sources get source entries") {
  CHECK(with_source_entries("# deb no\n deb [arch=amd64] file:/a stable main\n") ==
        "# deb no\ndeb-src [arch=amd64] file:/a stable main\n");
  CHECK(with_source_entries("Types: deb\r\nURIs: file:/a\r\n") ==
        "Types: deb-src\nURIs: file:/a\n");
}

TEST_CASE("a snapshot follows the contents, and a tampered one is replaced") {
  const TemporaryFolder folder;
  write_file(folder / "my prój/a.c", "one");
  const auto snapshot = [&] { return obtain({.path = folder / "my prój"}, folder / "cache", {}); };
  const Snapshot first = snapshot();
  write_file(folder / "my prój/.git/index", "no part of the source");
  write_file(first.folder / "a.c", "tampered");
  CHECK(snapshot().sha256 == first.sha256);
  CHECK(read_file(first.folder / "a.c") == "one");

  test::must_run(folder.path(), "rm -r my*/.git; tar czf my.tgz my*; echo junk > bad.tgz");
  CHECK(obtain({.path = folder / "my.tgz"}, folder / "cache", {}).sha256 == first.sha256);
  CHECK_THROWS_WITH(obtain({.path = folder / "bad.tgz"}, folder / "cache", {}),
                    Catch::Contains("cannot unpack"));

  write_file(folder / "my prój/a.c", "two");
  CHECK(snapshot().sha256 != first.sha256);
}

TEST_CASE("a source package is verified before it is unpacked") {
  const TemporaryFolder folder;
  write_file(folder / "p-1/debian/control",
             "Source: pp\nMaintainer: t <t@example.org>\n\nPackage: pp\nArchitecture: any\n");
  write_file(folder / "p-1/debian/changelog", "pp (1) unstable; urgency=low\n\n  * x\n\n -- t "
                                              "<t@example.org>  Mon, 01 Jan 2024 00:00:00 +0000\n");
  write_file(folder / "p-1/debian/source/format", "3.0 (native)\n");
  test::must_run(folder.path(), "dpkg-source -b p-1");
  CHECK(obtain({.path = folder / "pp_1.dsc"}, folder / "cache", {}).description ==
        "source package pp 1");
  append_to_file(folder / "pp_1.tar.xz", "x");
  CHECK_THROWS_WITH(obtain({.path = folder / "pp_1.dsc"}, folder / "cache", {}),
                    Catch::Contains("has size"));
}

TEST_CASE("links in a copy never lead back into the original") {
  const TemporaryFolder folder;
  write_file(folder / "tree/file", "inside");
  write_file(folder / "outside", "outside");
  test::must_run(folder / "tree", R"(ln -s "$PWD/file" absolute; ln -s ../outside relative)");
  copy_tree(folder / "tree", folder / "deeper/copy");
  CHECK(fs::canonical(folder / "deeper/copy/absolute") ==
        fs::canonical(folder / "deeper/copy/file"));
  CHECK(read_file(folder / "deeper/copy/relative") == "outside");
}

} // namespace flagcost::source
