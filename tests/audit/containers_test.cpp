#include "audit/audit_folder.hpp"
#include "audit/inventory/inventory.hpp"

#include <random>

namespace flagcost::test {
namespace {

std::string audited_paths(const AuditFolder& box, const std::string& arguments, int status = 0) {
  return each(
      box.flagcost("audit --summary --format json " + arguments).exits(status).json().at("files"),
      "path");
}

} // namespace

TEST_CASE("packages and archives give the verdicts of the files in them, also in a folder") {
  const AuditFolder box;
  box.run("mkdir -p p/usr/bin all && gcc -O2 -fstack-protector-strong probe.c -o p/usr/bin/app && "
          "ln -s app p/usr/bin/link && cp probe.c p && cd p && zip -qry ../all/a.whl usr && "
          "for kind in '' .gz .bz2 .xz; do tar -caf ../all/a.tar$kind .; done && "
          "pzstd -q ../all/a.tar && xz -7 -kF lzma ../all/a.tar && "
          "gzip -c usr/bin/app >../all/app.gz && gzip -c probe.c >../all/text.gz");
  box.make_deb("p", "all/a.deb");
  box.run("tar -C all -czf nest.tgz a.deb && mv nest.tgz all");
  const auto json =
      box.flagcost("audit all p/usr --format json --require stack-protector").exits(0).json();
  CHECK(each(json.at("files"), "path") ==
        "all/a.deb!usr/bin/app all/a.tar!usr/bin/app all/a.tar.bz2!usr/bin/app "
        "all/a.tar.gz!usr/bin/app "
        "all/a.tar.lzma!usr/bin/app all/a.tar.xz!usr/bin/app all/a.tar.zst!usr/bin/app "
        "all/a.whl!usr/bin/app all/app.gz "
        "all/nest.tgz!a.deb!usr/bin/app p/usr/bin/app");
  for (const auto& file : json["files"]) {
    CHECK(file.at("mitigations") == json["files"].back().at("mitigations"));
    CHECK(file.at("sha256") == json["files"].back().at("sha256"));
  }
}

TEST_CASE("an RPM gives every name of a file, and archives in a row give all their files") {
  const AuditFolder box;
  box.write("a.spec", R"(Name: a
Version: 1
Release: 1
Summary: none
License: none
%description
%install
mkdir -p %buildroot/bin && cd %buildroot/bin && cp %_topdir/app a && ln a b && ln a c
%files
/bin/*
)");
  box.run("gcc -O2 probe.c -o app && rpmbuild -bb --quiet -D \"_topdir $PWD\" -D '_build_id_links "
          "none' -D \"_tmppath $PWD\" a.spec && "
          "mv RPMS/*/*.rpm a.rpm && cp app late && echo app | cpio -o -H newc >initrd && "
          "cp app last && for name in late last; do echo $name | cpio -o -H newc | gzip >>initrd; "
          "done && "
          "tar -cf one.tar app && cp probe.c app && tar -cf two.tar app late && cat one.tar "
          "two.tar >both.tar");
  CHECK(audited_paths(box, "a.rpm") == "a.rpm!bin/a a.rpm!bin/b a.rpm!bin/c");
  CHECK(audited_paths(box, "initrd") == "initrd!app initrd!last initrd!late");
  CHECK(audited_paths(box, "both.tar") == "both.tar!app (before member 2) both.tar!late");
}

TEST_CASE("an image is what its layers leave, in each form that it is saved in") {
  const AuditFolder box;
  box.run(R"(gcc -O2 probe.c -o good && gcc -O2 -no-pie probe.c -o bad &&
    mkdir -p 1/bin 1/gone 1/emptied 1/file 2/bin 2/emptied 2/+early &&
    cp good 1/bin/kept &&
    for name in bin/replaced bin/deleted bin/script gone/a emptied/a file/a; do cp bad 1/$name; done &&
    cp good 2/bin/replaced && echo : >2/bin/script && cp good 2/emptied/+new && echo >2/file &&
    touch 2/bin/.wh.deleted 2/.wh.gone 2/emptied/.wh..wh..opq &&
    ln -s /bin 1/sbin && cp bad 1/bin/linked && mkdir -p 3/sbin && touch 3/sbin/.wh.linked &&
    for layer in 1 2; do tar -C $layer --sort=name -cf $layer.tar .; done && tar -C 3 -cf 3.tar sbin/.wh.linked &&
    umoci init --layout oci && umoci new --image oci:one &&
    for layer in 1 2 3; do umoci raw add-layer --image oci:one $layer.tar; done &&
    umoci gc --layout oci && tar -C oci -cf oci.tar . &&
    skopeo --insecure-policy copy -q oci:oci:one docker-archive:docker.tar && gzip -k docker.tar)");
  for (const std::string image : {"oci", "oci.tar", "docker.tar", "docker.tar.gz"}) {
    CHECK(audited_paths(box, image + " --require pie") ==
          fmt::format("{0}!bin/kept {0}!bin/replaced {0}!emptied/+new", image));
  }
  box.flagcost("diff oci docker.tar").exits(0);

  box.run("umoci new --image oci:two && tar -cf 3.tar bad && umoci raw add-layer --image oci:two "
          "3.tar");
  CHECK_THAT(audited_paths(box, "oci --require pie", 1),
             Catch::Contains("oci!one!bin/kept") && Catch::Contains("oci!two!bad"));
  box.run("mkdir cut && tar -C cut -xf docker.tar && rm $(ls -S cut/*.tar | head -n 1) && tar -C "
          "cut -cf cut.tar .");
  CHECK_THAT(box.flagcost("audit cut.tar").exits(2).err, Catch::Contains("lacks its layer 1"));
}

TEST_CASE("what may be code and has no verdict is listed, and fails a gate until it is waived") {
  const AuditFolder box;
  box.write("i386.s", "nop");
  box.write("p/a.exe", "MZ" + std::string(126, ' ') + std::string("PE\0\0", 4));
  box.run("gcc -O2 probe.c -o p/app && as --32 i386.s -o p/i386.o && head -c 900 p/app >p/cut && "
          "tar -cz p/app | head -c 900 >cut.tgz && mv cut.tgz p && tar -C p -cf p.tar .");
  const auto json = box.flagcost("audit p.tar --format json").exits(0).json();
  CHECK(each(json.at("skipped"), "path") == "p.tar!cut p.tar!a.exe p.tar!cut.tgz");
  CHECK_THAT(box.flagcost("audit p.tar --require pie").exits(1).out,
             Catch::Contains("Not audited") && Catch::Contains("for Windows"));
  box.write("w.toml", "[[waive]]\npaths = ['*.exe', 'cut*', '*.o']\nreason = 'test data'\n");
  box.flagcost("audit p.tar p --require pie --policy w.toml").exits(0);
  box.write("nowhere.toml", "[[require]]\npaths = 'typo/*'\nmitigations = 'pie'\n");
  box.flagcost("audit p.tar --policy nowhere.toml --policy w.toml").exits(2);
  box.run("zip -q -P secret secret.zip p/app");
  CHECK_THAT(box.flagcost("audit secret.zip").exits(2).err, Catch::Contains("is encrypted"));
  box.flagcost("audit p/a.exe").exits(2);
  box.flagcost("audit p/cut.tgz").exits(2);
}

TEST_CASE("debug files are matched to their programs across packages") {
  const AuditFolder box;
  box.run("mkdir -p p d elsewhere && gcc -O2 -g probe.c -o p/app && objcopy --only-keep-debug "
          "p/app d/x.debug && strip p/app");
  box.make_deb("p", "app_1_amd64.deb");
  box.make_deb("d", "app-dbgsym_1_amd64.deb");
  box.run("cp app_1_amd64.deb elsewhere");
  for (const std::string arguments :
       {"app_1_amd64.deb", "app*.deb", "elsewhere --debug-dir app-dbgsym_1_amd64.deb",
        "p/app app-*.deb"}) {
    const auto file = box.flagcost("audit --require pie --format json " + arguments)
                          .exits(0)
                          .json()
                          .at("files")
                          .at(0);
    CHECK(file.at("debug_file") == "app-dbgsym_1_amd64.deb!x.debug");
    CHECK(file["mitigations"]["stack-clash"].at("unprotected").at(0).at("file") == "probe.c");
  }
  CHECK(box.flagcost("audit elsewhere --format json")
            .json()
            .at("files")
            .at(0)
            .at("debug_file")
            .is_null());
}

TEST_CASE("no member is written under its own name, and each limit refuses its input") {
  const AuditFolder box;
  box.write("make.py", R"(import gzip, os, tarfile
with tarfile.open("escape.tar", "w") as tar:
    link = tarfile.TarInfo("out")
    link.type, link.linkname = tarfile.SYMTYPE, os.getcwd() + "/target"
    tar.addfile(link)
    for name in ("out/a", "../../target/b", os.getcwd() + "/target/c"):
        member = tar.gettarinfo("app")
        member.name = name
        tar.addfile(member, open("app", "rb"))
huge = tarfile.TarInfo("huge")
huge.size = 1 << 31
open("huge.tar", "wb").write(huge.tobuf() + bytes(2048))
open("many.tgz", "wb").write(gzip.compress(tarfile.TarInfo("a").tobuf() * 1000) * 1001)
)");
  box.run("mkdir target && gcc -O2 probe.c -o app && python3 make.py && cp app deep && "
          "for i in $(seq 9); do tar -cf next deep && mv next deep; done");
  CHECK(split(audited_paths(box, "escape.tar"), ' ').size() == 3);
  CHECK(fs::is_empty(box / "target"));
  for (const auto& [file, words] : {std::pair("huge.tar", "unpacks to more than 1024.0 MiB"),
                                    {"many.tgz", "more than 1000000 members"},
                                    {"deep", "more than 8 deep"}}) {
    const auto json = box.flagcost(fmt::format("audit app {} --format json", file)).exits(2).json();
    CHECK_THAT(json.at("errors").dump(), Catch::Contains(words));
    CHECK(each(json.at("files"), "path") == "app");
  }
}

TEST_CASE("links are followed as the kernel would, and never out of their tree") {
  const AuditFolder box;
  std::mt19937 random(15);
  const auto path = [&](const Strings& steps) {
    return join(transformed(std::views::iota(0U, 1 + static_cast<unsigned>(random() % 3)),
                            [&](unsigned) { return steps[random() % steps.size()]; }),
                "/");
  };
  const fs::path root = fs::canonical(box / ".") / "root";
  int found = 0;
  for (int round = 0; round < 100; ++round) {
    remove_tree(root);
    inventory::FileTree tree;
    for (const std::string place : {"f", "d/f", "d/d/f"}) {
      write_file(root / place, "");
      tree.entries[place].stored = std::make_shared<std::string>();
    }
    for (const std::string place : {"l", "d/l", "d/d/l"}) {
      fs::create_symlink(tree.entries[place].link = path({"d", "f", "l", "..", "."}), root / place);
    }
    for (int query = 0; query < 30; ++query) {
      const std::string wanted = path({"d", "f", "l"});
      std::error_code absent;
      if (const fs::path real = fs::canonical(root / wanted, absent);
          !absent && fs::is_regular_file(real)) {
        CHECK(tree.resolve(wanted) == real.lexically_relative(root).string());
        found += contains(wanted, "l") ? 1 : 0;
      }
    }
    tree.entries["up"].link = "../../../../etc/passwd";
    CHECK_FALSE(tree.resolve("up"));
  }
  CHECK(found > 20);
}

} // namespace flagcost::test
