#include "base/support/error.hpp"
#include "base/support/hash.hpp"
#include "base/support/interrupt.hpp"
#include "build/source/fetch.hpp"
#include "build/source/obtain.hpp"
#include "source/user_folder.hpp"

#include <csignal>
#include <future>

namespace flagcost::source {
namespace {

const std::string other_hash(64, 'a');

std::string pinned(const std::string& key, const std::string& place, const std::string& hash) {
  return fmt::format("{} = '{}', sha256 = '{}'", key, place, hash);
}

// Takes a format, then entries as KIND:NAME:TARGET, which no ordinary archiver would write.
constexpr std::string_view archiver = R"(import sys, tarfile, zipfile
entries: list[list[str]] = [word.split(":") for word in ["file:ok:", *sys.argv[2:]]]
if sys.argv[1] == "tar":
    with tarfile.open("odd", "w") as tar:
        for kind, name, target in entries:
            member = tarfile.TarInfo(name)
            member.type = {"file": b"0", "hard": b"1", "link": b"2"}[kind]
            member.linkname = target
            tar.addfile(member)
else:
    with zipfile.ZipFile("odd", "w") as archive:
        for kind, name, target in entries:
            info = zipfile.ZipInfo(name)
            info.external_attr = (0o120777 if kind == "link" else 0o100644) << 16
            archive.writestr(info, target)
)";

} // namespace

TEST_CASE("every kind of archive gives the tree that was packed") {
  const std::string pack = GENERATE("tar cf p pr*", "tar czf p --format=pax pr*", "tar cJf p pr*",
                                    "tar cf p -C pr* .", "zip -qry p.zip pr* && mv p.zip p",
                                    "mkdir __MACOSX; zip -qry p.zip pr* __MACOSX && mv p.zip p");
  INFO(pack);
  UserFolder user;
  user.sh(pack);
  const Snapshot snapshot = user.snapshot(pinned("path", "p", sha256_of_file(user / "p")));
  CHECK(snapshot.sha256 == hash_tree(user / "prój 1"));
  CHECK(snapshot.description == "archive p");
  CHECK(read_file(snapshot.folder / "süb/link") == "one\n");
}

TEST_CASE("unpacking keeps times, hard links and holes, and drops privileges") {
  const UserFolder user;
  user.sh("mkdir t real; ln -s real link; cd t; echo a >a; ln a b; truncate -s 1M holes; "
          "echo z >>holes; echo c >\"$(printf 'latin\\351')\"; chmod 4755 a; touch -d @86400 a; "
          "tar cSf ../p .");
  const fs::path tree = unpack_archive(user / "p", user / "link/tree", "p");
  CHECK(hash_tree(tree) == hash_tree(user / "t"));
  CHECK(fs::last_write_time(tree / "a") == fs::last_write_time(user / "t/a"));
  CHECK(fs::equivalent(tree / "a", tree / "b"));
  CHECK((fs::status(tree / "a").permissions() & fs::perms::set_uid) == fs::perms::none);
}

TEST_CASE("Ctrl-C stops unpacking") {
  const UserFolder user;
  user.sh("tar cf p pr*");
  catch_interrupts();
  std::raise(SIGINT);
  CHECK_THROWS_AS(unpack_archive(user / "p", user / "tree", "p"), Interrupted);
  CHECK(take_interrupt() == SIGINT);
}

TEST_CASE("a damaged archive is refused and leaves nothing behind") {
  const std::string pack =
      GENERATE("tar czf - pr* | head -c -40 >p", "zip -qr - pr* | head -c 300 >p", ": >p",
               "echo '<html>Not found</html>' >p");
  INFO(pack);
  UserFolder user;
  user.sh(pack);
  CHECK_THROWS_WITH(user.snapshot("path = 'p'"), Contains("cannot unpack p: "));
  remove_tree(user / "cache/sources/locks");
  CHECK(fs::is_empty(user / "cache/sources"));
}

TEST_CASE("a file with another hash is refused, even if the right one is cached") {
  UserFolder user;
  const std::string hash = user.sh("tar cf p.tar pr*; sha256sum p.tar | cut -c-64");
  user.snapshot(pinned("path", "p.tar", user.sh("echo " + hash + " | tr a-f A-F")));
  append_to_file(user / "p.tar", "x");
  CHECK_THROWS_WITH(user.snapshot(pinned("path", "p.tar", hash)),
                    Contains("p.tar has the SHA-256 " + sha256_of_file(user / "p.tar")) &&
                        Contains("expects " + hash));
  write_file(user / "p_1.dsc", "");
  CHECK_THROWS_WITH(user.snapshot(pinned("path", "p_1.dsc", hash)), Contains("expects " + hash));
}

TEST_CASE("a folder's hash can be written in a recipe that lies in it") {
  UserFolder user;
  const std::string hash = hash_tree(user / "prój 1");
  CHECK_THROWS_WITH(user.snapshot(pinned("path", ".", other_hash), "prój 1/r.toml"),
                    Contains("has the SHA-256 " + hash));
  CHECK(user.snapshot(pinned("path", ".", hash), "prój 1/r.toml").sha256 == hash);
}

TEST_CASE("an archive cannot write outside its folder") {
  const std::string format = GENERATE("tar", "zip");
  UserFolder user;
  write_file(user / "odd.py", archiver);
  write_file(user / "outside/kept", "kept");
  const auto unpack = [&](const std::string& entries) {
    user.sh(fmt::format("python3 odd.py {} {}", format, entries));
    return user.snapshot("path = 'odd'");
  };
  // From cache/sources/WORK/tree.
  const std::string up = "../../../../outside";
  Strings refused{
      "file:" + up + "/new:", "file:a/../" + up + "/kept:", "link:door:" + up + " file:door/new:",
      R"(link:door:"$PWD/outside" file:door/kept:)"};
  if (format == "tar") {
    append(refused, {"hard:twin:" + up + "/kept", "link:door:" + up + " hard:twin:door/kept",
                     R"(hard:twin:"$PWD/outside/kept")"});
  }
  for (const auto& entries : refused) {
    INFO(format << " " << entries);
    CHECK_THROWS_WITH(unpack(entries), Contains("cannot unpack odd: "));
  }
  user.sh(R"(ln -s "$PWD/outside" door; tar cf odd --transform 's,^door$,.,' door)");
  CHECK_THROWS_WITH(user.snapshot("path = 'odd'"), Contains("has no name"));
  const fs::path absolute = user / "outside/new";
  CHECK(fs::exists(unpack(R"(file:"$PWD/outside/new":)").folder / absolute.relative_path()));
  CHECK_FALSE(fs::is_symlink(unpack("link:twin:" + up + "/kept file:twin:").folder / "twin"));
  CHECK_FALSE(fs::is_symlink(unpack("link:door:" + up).folder / "door"));

  CHECK(files_below(user / "outside").size() == 1);
  CHECK(read_file(user / "outside/kept") == "kept");
}

TEST_CASE("a download is verified, and then needs no network") {
  UserFolder user;
  const std::string hash = user.sh("tar czf 'p[1].tgz' pr*; sha256sum p*.tgz | cut -c-64");
  const std::string server = user.serve();
  const std::string url = server + "/p[1].tgz";
  CHECK_THROWS_WITH(user.snapshot(pinned("url", url, other_hash)),
                    Contains(url + " has the SHA-256 " + hash));
  CHECK_THROWS_WITH(user.snapshot(pinned("url", server + "/gone.tgz", hash)),
                    Contains("cannot download") && Contains("404"));
  remove_tree(user / "cache/sources/locks");
  CHECK(fs::is_empty(user / "cache/sources"));

  const Snapshot first = user.snapshot(pinned("url", url, hash));
  CHECK(first.sha256 == hash_tree(user / "prój 1"));
  CHECK(first.description == "archive " + url);
  write_file(first.folder / "a.c", "tampered");
  CHECK(read_file(user.snapshot(pinned("url", url, hash)).folder / "a.c") == "one\n");
  CHECK(user.downloads() == 4);

  user.stop_serving();
  CHECK(user.snapshot(pinned("url", url, hash)).sha256 == first.sha256);
  CHECK(user.downloads() == 4);
}

TEST_CASE("threads that want one archive at the same time download it once") {
  UserFolder user;
  const std::string hash = user.sh("mkdir moved; tar cf moved/index.html pr*; "
                                   "sha256sum moved/* | cut -c-64");
  // The server redirects a folder's name to its index.
  const Source source = user.read(pinned("url", user.serve() + "/moved", hash));
  std::atomic<int> downloads = 0;
  std::vector<std::future<Snapshot>> results(4);
  for (auto& result : results) {
    result = std::async(std::launch::async, [&] {
      return obtain(source, user / "cache", {}, [&](auto) { ++downloads; });
    });
  }
  for (auto& result : results) {
    CHECK(hash_tree(result.get().folder) == hash_tree(user / "prój 1"));
  }
  CHECK(downloads == 1);
}

TEST_CASE("a mistake in a source gets its place and a remedy") {
  const auto [keys, message] = GENERATE(table<std::string, std::string>({
      {"", "4:1: 'source' needs exactly one of"},
      {"path = 'a', git = 'b'", "4:1: 'source' needs exactly one of"},
      {"path = ''", "4:12: 'path' is empty"},
      {"path = 'a', sha265 = 'b'", "4:24: unknown key 'sha265'; did you mean 'sha256'?"},
      {"path = 'a', sha256 = 'abc'", "4:24: 'sha256' must be 64 hexadecimal digits"},
      {"path = 'a', sha256 = ''", "4:24: 'sha256' must be 64 hexadecimal digits"},
      {"path = 'a', revision = 'v1'", "4:24: 'revision' goes only with 'git'"},
      {"url = 'http://127.0.0.1/a.tgz'", "4:10: 'sha256' is missing"},
      {"url = 'a.tgz'", "4:12: 'url' must start with https://"},
      {"url = 'http://127.0.0.1/a b'", "4:12: an address cannot hold a space"},
      {"url = 'http://127.0.0.1/a.dsc'", "4:12: a .dsc file is only the list"},
      {"url = 'http://me:word@127.0.0.1/a'", "4:12: the address holds a login"},
      {"git = 'a'", "4:10: 'revision' is missing"},
      {"git = '--help', revision = 'v1'", "4:12: '--help' cannot be an address"},
      {"git = 'a', revision = '--all'", "4:23: '--all' is not a tag"},
      {"git = 'a', revision = 'a:b'", "4:23: 'a:b' is not a tag"},
      {"debian = 'a', sha256 = 'b'", "4:26: 'sha256' goes only with 'path' and 'url'"},
  }));
  CHECK_THROWS_WITH(UserFolder().read(keys), Contains("r.toml:" + message));
}

} // namespace flagcost::source
