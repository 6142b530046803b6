#include "audit/audit_folder.hpp"
#include "audit/inventory/inventory.hpp"

#include <random>

// Whatever a container holds is audited, or else listed so that it fails a gate.
namespace flagcost::test {
namespace {

// `good` is position-independent and `last` is not. kinds/ has both in each kind of container.
class ContainerKinds : public AuditFolder {
public:
  ContainerKinds() {
    write("m.c", "void _start(void) {}");
    run("cc='gcc -s -nostdlib -Wl,-z,noseparate-code,-z,norelro m.c' && $cc -pie -o good && "
        "$cc -no-pie -o last && sh ./make-containers");
  }

  Strings names() const {
    return transformed(files_below(*this / "kinds"),
                       [](const fs::path& path) { return path.filename().string(); });
  }

  std::string content(const std::string& kind) const { return read_file(*this / "kinds" / kind); }

  // What an inventory makes of a folder that has only this file.
  struct Outcome {
    std::size_t copies_of_last = 0;
    std::size_t members = 0;
    std::string reasons;
  };

  Outcome list(std::string_view bytes, const std::string& name = "input") const {
    remove_tree(*this / "folder");
    write("folder/" + name, bytes);
    const inventory::Inventory inventory({*this / "folder"});
    const std::string last = read_file(*this / "last");
    Outcome outcome{.members = inventory.members.size()};
    for (const inventory::Member& member : inventory.members) {
      outcome.copies_of_last += read_file(member.stored).starts_with(last) ? 1U : 0U;
    }
    for (const inventory::Unaudited& file : inventory.unaudited) {
      outcome.reasons += contains(file.reason, "holds no ELF file") ? "" : file.reason + "\n";
    }
    return outcome;
  }
};

std::string random_bytes(std::size_t size) {
  std::mt19937 random(7);
  std::string bytes(size, '\0');
  std::ranges::generate(bytes, [&] { return static_cast<char>(random()); });
  return bytes;
}

} // namespace

TEST_CASE("each kind of container is known by its content, also inside another") {
  const ContainerKinds box;
  box.run("tar -czf all.tgz kinds && zip -qr0 all.zip kinds");
  for (const std::string input : {"kinds", "all.tgz", "all.zip"}) {
    const auto json =
        box.flagcost("audit --summary --require pie --format json " + input).exits(1).json();
    CHECK(json.at("skipped").empty());
    CHECK(json.at("files").size() == 2 * box.names().size());
    CHECK(json.at("gate").at("failures") == box.names().size());
  }
}

TEST_CASE("what follows a container is audited or listed, and zeros are only padding") {
  const ContainerKinds box;
  for (const std::string& first : box.names()) {
    // Nothing marks the end of these, so what follows may be taken for damage.
    const bool is_endless = first == "tar-compress" || first == "cpio-old-lz4";
    const std::string start = box.content(first);
    INFO(first);
    if (!is_endless && !first.starts_with("deb")) {
      CHECK(box.list(start + std::string(1001, '\0')).reasons.empty());
    }
    // A module is a zip behind a prefix, and such a file may have more data of its own.
    CHECK(box.list(start + random_bytes(300)).reasons.empty() == (first == "jmod"));
    for (const std::string second : {"tar-v7", "tar-gzip", "tar-xz", "tar-zstd", "cpio-bin", "zip",
                                     "seven", "deb-xz", "rpm-zstd"}) {
      for (const std::size_t zeros : {0U, 3U}) {
        const auto outcome = box.list(start + std::string(zeros, '\0') + box.content(second));
        INFO(second << " after " << zeros << " zeros: " << outcome.reasons);
        if (is_endless || first.starts_with("deb")) {
          CHECK((outcome.copies_of_last == 2 || !outcome.reasons.empty()));
        } else {
          CHECK((outcome.copies_of_last == 2 && outcome.reasons.empty()));
        }
      }
    }
  }
}

TEST_CASE("what follows an archive inside its compression is audited or listed") {
  const ContainerKinds box;
  box.write("noise", random_bytes(100));
  box.run("mkdir in && tar -cf one.tar good && cat one.tar last | xz >in/program && "
          "cat one.tar plain.zip | zstd >in/zip && cat one.tar noise | gzip >in/noise && "
          "{ gzip <one.tar; cat noise; } | gzip >in/twice && gzip <one.tar >in/other && "
          "bzip2 <noise >>in/other");
  const auto json = box.flagcost("audit in --summary --require pie --format json").exits(1).json();
  CHECK_THAT(each(json.at("files"), "path"), Catch::Contains("in/program!(appended data)") &&
                                                 Catch::Contains("in/zip!(appended data)!last"));
  CHECK(each(json.at("skipped"), "path") ==
        "in/noise!(appended data) in/other!(appended data) in/twice!(appended data)");
}

TEST_CASE("a container behind a script, a short header or a program is audited") {
  const ContainerKinds box;
  const std::string long_script = "#!/bin/sh\n#" + std::string(65500, '-') + "\nexit\n";
  for (const std::string& kind : box.names()) {
    // These have no signature that is sure enough to be looked for.
    if (kind == "tar-compress" || kind == "cpio-old-lz4" || kind == "disc") {
      continue;
    }
    for (const std::string& carrier :
         {std::string("#!/bin/sh\nexit\n"), std::string("tail -n+3 $0 | tar x\nexit\n"),
          long_script, random_bytes(4096), read_file(box / "good")}) {
      const auto outcome = box.list(carrier + box.content(kind));
      INFO(kind << " behind " << carrier.size() << " bytes: " << outcome.reasons);
      CHECK((outcome.copies_of_last == 1 && outcome.reasons.empty()));
    }
  }
  const std::string script = "#!/bin/sh\nexit\n";
  CHECK(box.list(script + read_file(box / "last")).copies_of_last == 1);
  CHECK(
      box.list(script + box.content("tar-xz") + "\nnext:\n" + box.content("zip")).copies_of_last ==
      2);
  CHECK_THAT(box.list(script + box.content("tar-gzip").substr(0, 200)).reasons,
             Catch::Contains("has something appended that is truncated"));
  // A signature, as modules have one, is no code.
  const auto signed_program = box.list(read_file(box / "good") + random_bytes(700));
  CHECK((signed_program.members == 1 && signed_program.reasons.empty()));
}

TEST_CASE("a zip behind any prefix is audited, on the disk and in an archive") {
  const ContainerKinds box;
  for (const std::size_t size : {1U, 1000U, 200'000U}) {
    box.write(fmt::format("in/own-offsets-{}", size), random_bytes(size) + box.content("zip"));
    box.write(fmt::format("in/large-{}.jar", size), random_bytes(size) + box.content("zip-64"));
    box.run(fmt::format("cp in/own-offsets-{0} a.zip && zip -qA a.zip && mv a.zip in/adjusted-{0}",
                        size));
  }
  box.run("tar -czf in.tgz in");
  for (const std::string input : {"in", "in.tgz"}) {
    const auto json = box.flagcost("audit --summary --format json " + input).exits(0).json();
    CHECK(json.at("files").size() == 18);
    CHECK(json.at("skipped").empty());
  }
}

TEST_CASE("a container that is cut at any point is never taken for one with less in it") {
  const ContainerKinds box;
  for (const std::string& kind : box.names()) {
    const std::string whole = box.content(kind);
    const std::string signature = kind == "disc" ? whole.substr(0, 0x8006) : whole.substr(0, 512);
    // Members start at multiples of 512, or at a magic.
    for (std::size_t size = 40; size < whole.size(); ++size) {
      const std::string_view rest = std::string_view(whole).substr(size);
      const bool is_known = size >= signature.size() ||
                            !(kind.starts_with("tar") || kind == "disc" || kind == "image");
      if (is_known && (size % 512 == 0 || size % 211 == 0 || rest.size() < 12 ||
                       rest.starts_with("0707") || rest.starts_with("PK") ||
                       rest.starts_with("\xc7\x71") || rest.starts_with("data.tar"))) {
        const auto outcome = box.list(whole.substr(0, size));
        INFO(kind << " cut at " << size << " of " << whole.size());
        CHECK((outcome.copies_of_last == 1 || !outcome.reasons.empty()));
      }
    }
  }
  // Where the signature is lost too, the name still tells.
  for (const std::string name : {"a.tar", "a.tgz", "a.zip", "a.deb", "a.rpm", "a.jmod"}) {
    CHECK_FALSE(box.list(box.content("tar-gzip").substr(0, 2), name).reasons.empty());
  }
  CHECK(box.list("How to build the package\n", "README.rpm").reasons.empty());
}

TEST_CASE("diff fails for a release in which code is appended or cut off") {
  const ContainerKinds box;
  box.run("mkdir old appended cut && cp good other && tar -cf old/a.tar good other && "
          "cp good old/app && cp old/a.tar appended && cat good plain.zip >appended/app && "
          "cp good cut/app && head -c $((($(stat -c %s good) + 1023) / 512 * 512)) old/a.tar "
          ">cut/a.tar");
  box.flagcost("diff old old").exits(0);
  CHECK_THAT(each(box.flagcost("diff old appended --format json").exits(1).json().at("regressions"),
                  "path"),
             Catch::Contains("app!last"));
  CHECK(each(box.flagcost("diff old cut --format json").exits(1).json().at("regressions"),
             "path") == "a.tar");
}

TEST_CASE("a layer is its first archive, and is whole if it has an end or its hash") {
  const ContainerKinds box;
  box.run(R"(mkdir -p two/d && cp last two/d/app && tar -C two -cf first.tar d/app &&
    cp good two/d/app && tar -C two -cf second.tar d/app && cat first.tar second.tar >image/layer.tar)");
  CHECK(each(box.flagcost("audit image --require pie --format json").exits(1).json().at("files"),
             "path") == "image!(appended data)!d/app image!d/app");
  box.run("head -c $((($(stat -c %s good) + 1023) / 512 * 512)) second.tar >image/layer.tar");
  CHECK_THAT(box.flagcost("audit image").exits(2).err, Catch::Contains("layer 1 is truncated"));
  box.run("cd image && hash=$(sha256sum <layer.tar | cut -c-64) && mv layer.tar $hash.tar && "
          "sed -i s/layer.tar/$hash.tar/ manifest.json");
  box.flagcost("audit image --require pie").exits(0);
}

TEST_CASE("containers that flagcost cannot open are listed, whatever their names") {
  const ContainerKinds box;
  box.write("in/apk", "ADBd" + random_bytes(500));
  box.write("in/apk-plain", "ADB.pckg" + random_bytes(500));
  box.write("in/notes.iso", random_bytes(5000));
  box.write("in/notes.tar", "This is no archive.\nBut its name says so.\n");
  box.write("in/notes.tar.gz", random_bytes(5000));
  box.run("cp good in && mksquashfs p in/squash -quiet -no-progress && cat good in/squash >in/self "
          "&& PATH=$PATH:/sbin mke2fs -qF -d p in/disk 256");
  box.run("gcc -c m.c && gzip <m.o >in/a.ko.gz && cat plain.zip >>in/a.ko.gz && tar -cf in.tar in");
  CHECK(each(box.flagcost("audit in.tar --require pie --format json").exits(1).json().at("skipped"),
             "path") == "in.tar!in/a.ko.gz in.tar!in/apk in.tar!in/apk-plain in.tar!in/disk "
                        "in.tar!in/notes.iso in.tar!in/notes.tar in.tar!in/notes.tar.gz "
                        "in.tar!in/self!(appended data) in.tar!in/squash");
}

TEST_CASE("containers with nothing or only text in them fail no gate") {
  const ContainerKinds box;
  box.write("in/empty.zip", "PK\5\6" + std::string(18, '\0'));
  box.write("in/table", std::string("\0\0\0\0\x5d\0\0\1\0\7\0\0\0\0\0\0\0\0table", 23));
  box.write("in/README.lzma", "This is about lzma.\n");
  box.write("in/Makefile.iso", "image.iso: files\n");
  box.write("in/source.py", "MAGICS = ['070701', 'ustar', 'BZh91AY&SY', 'PK\\3\\4', 'hsqs']\n");
  box.run("cp good in && tar -cf in/empty.tar -T /dev/null && gzip -k in/empty.tar && "
          "for tool in gzip bzip2 xz lzma zstd lz4 lzip; do $tool -c </dev/null >in/empty-$tool && "
          "$tool -c <probe.c >in/text-$tool; done && tar -czf all.tgz in");
  box.flagcost("audit in all.tgz --require pie").exits(0);
}

TEST_CASE("a program in a zip does not pass for a folder or a link") {
  const ContainerKinds box;
  for (const char* mode : {"0o40755", "0o120777"}) {
    box.run(fmt::format(
        "python3 -c \"import zipfile as z; i = z.ZipInfo('a.so'); i.external_attr = {} << 16; "
        "z.ZipFile('a.whl', 'w').writestr(i, open('last', 'rb').read())\"",
        mode));
    CHECK_THAT(box.list(read_file(box / "a.whl")).reasons, Catch::Contains("holds data"));
  }
}

TEST_CASE("a program that a zip or a disc image holds without listing it fails a gate") {
  const ContainerKinds box;
  const auto [steps, is_hidden] = GENERATE(table<std::string, bool>({
      {"a.write('good'); a.write('last'); a.filelist.pop()", true},
      {"a.write('last'); a.write('good'); a.filelist.pop(0)", true},
      {"a.write('good'); a.write('last', None, z.ZIP_DEFLATED); a.filelist.pop()", true},
      {"a.write('good'); a.comment = last", true},
      {"i = z.ZipInfo('a'); i.extra = b'ab' + len(last).to_bytes(2, 'little') + last; "
       "a.writestr(i, 'text'); a.write('good')",
       true},
      {"a.write('good'); a.write('last'); a.comment = b'Release 1.0'", false},
      {"a.writestr('empty', ''); a.write('good'); a.write('last'); a.filelist.reverse()", false},
      {"z.ZIP64_LIMIT = 9; a.write('good'); a.write('last')", false},
  }));
  INFO(steps);
  box.run(fmt::format("python3 -c \"import zipfile as z; last = open('last', 'rb').read(); "
                      "a = z.ZipFile('a.zip', 'w'); {}; a.close()\"",
                      steps));
  const auto found = box.list(read_file(box / "a.zip"));
  CHECK(contains(found.reasons, "does not list") == is_hidden);
  CHECK(found.members == (is_hidden ? 1 : 2));
}

TEST_CASE("a hidden file of a disc image, and what follows a compressed module, fail a gate") {
  const ContainerKinds box;
  box.run("genisoimage -quiet -R -hide last -hide-joliet last -J -o a.iso good last");
  CHECK_THAT(box.list(read_file(box / "a.iso")).reasons, Catch::Contains("does not list"));

  box.write("signature", "ABCD" + std::string(11, '\0') + "\4~Module signature appended~\n");
  box.run("gcc -c m.c && cat m.o signature signature | xz >signed.ko.xz && "
          "cat m.o last signature | xz >more.ko.xz && gzip <last | cat m.o - | xz >packed.ko.xz");
  CHECK_NOTHROW(box.audit("signed.ko.xz"));
  CHECK_THROWS_WITH(box.audit("more.ko.xz"), Catch::Contains("other data after"));
  CHECK_THROWS_WITH(box.audit("packed.ko.xz"), Catch::Contains("other data after"));
}

TEST_CASE("a member of a cpio archive is not lost with its header") {
  const ContainerKinds box;
  std::string content = box.content("cpio-newc");
  content.at(content.find("070701", 1)) = '1';
  CHECK_THAT(box.list(content).reasons, Catch::Contains("corrupt"));
}

TEST_CASE("an RPM of format 6 gives the files that rpm itself unpacks") {
  const ContainerKinds box;
  box.run("mkdir -p r/usr/bin r/lib && cp good r/usr/bin/a && ln r/usr/bin/a r/usr/bin/z && "
          "ln r/usr/bin/a r/lib/b && cp last r/usr/bin/m && ln -s m r/usr/bin/link && "
          "echo ab >r/lib/text && cp last r/lib/absent.ghost && "
          "python3 make_rpm6.py r a.rpm zstd && rpm2archive - <a.rpm >a.tgz");
  const auto files_of = [&](const std::string& input) {
    const auto files = box.flagcost("audit --format json " + input).exits(0).json().at("files");
    return replace_all(each(files, "path"), input + "!", "") + " " + each(files, "sha256");
  };
  CHECK_THAT(files_of("a.rpm"), Catch::StartsWith("lib/b usr/bin/a usr/bin/m usr/bin/z "));
  CHECK(files_of("a.rpm") == files_of("a.tgz"));
}

TEST_CASE("a limit on file sizes or an unusable TMPDIR is an error, and never a pass") {
  const ContainerKinds box;
  box.run("mkdir in tmp && cp good in && head -c 100000 /dev/zero | cat good - >large && "
          "tar -czf in/a.tgz large");
  const std::string flagcost = build_root() / "bin/flagcost";
  for (const auto& [setting, remedy] :
       {std::pair("trap '' XFSZ; ulimit -f 20; TMPDIR=tmp", "ulimit"),
        {"TMPDIR=good", "set TMPDIR"}}) {
    for (const char* arguments :
         {"audit in --require pie", "diff in in", "audit good --debug-dir in/a.tgz"}) {
      const Captured result = shell(
          box / ".", fmt::format("{} '{}' {} >/dev/null; echo $?", setting, flagcost, arguments));
      CHECK(result.out == "2\n");
      CHECK_THAT(result.err,
                 Catch::Contains("a.tgz cannot be unpacked") && Catch::Contains(remedy));
    }
  }
  CHECK(fs::is_empty(box / "tmp"));
}

TEST_CASE("unpacked files are private") {
  const ContainerKinds box;
  const inventory::Inventory inventory({box / "kinds/zip"});
  const fs::path file = inventory.members.at(0).stored;
  CHECK(fs::status(file).permissions() == (fs::perms::owner_read | fs::perms::owner_write));
  CHECK((fs::status(file.parent_path()).permissions() & fs::perms::all) == fs::perms::owner_all);
}

TEST_CASE("random damage to a container gives a listing, and changes no input") {
  const ContainerKinds box;
  std::mt19937 random(24);
  int refused = 0;
  int read = 0;
  for (const std::string& kind : box.names()) {
    const std::string whole = box.content(kind);
    for (int round = 0; round < 40; ++round) {
      std::string content = whole;
      // The headers are near the start.
      const std::size_t reach = round % 2 == 0 ? content.size() : 600;
      for (int change = 0; change <= round % 5; ++change) {
        content[random() % std::min(reach, content.size())] = static_cast<char>(random());
      }
      ++(box.list(content).reasons.empty() ? read : refused);
      REQUIRE(read_file(box / "folder/input") == content);
    }
  }
  CHECK(refused > 100);
  CHECK(read > 100);
}

} // namespace flagcost::test
