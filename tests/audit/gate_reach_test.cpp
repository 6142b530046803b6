#include "audit/audit_folder.hpp"

// What a gate covers, and what it says of the rest.
namespace flagcost::test {

TEST_CASE("a requirement's paths hold whichever part of the tree is named") {
  const AuditFolder box;
  box.write("a.c", "int main(void) { return 0; }\n");
  box.write("p.toml", "[[require]]\nmitigations = 'nx-stack'\n"
                      "[[require]]\nmitigations = 'pie'\npaths = 'usr/bin/*'\n");
  box.run("mkdir -p tree/usr/bin other/opt/usr/bin; gcc -no-pie a.c -o tree/usr/bin/app;"
          "cp tree/usr/bin/app other/opt/usr/bin");
  for (const std::string input : {"tree", "tree/usr", "tree/usr/bin/", "tree/usr/bin/app"}) {
    box.flagcost("audit --policy p.toml " + input).exits(1);
  }
  box.flagcost("audit --policy p.toml other").exits(0);
}

TEST_CASE("a function that loses its only checked call is an unclear change") {
  const AuditFolder box;
  box.write(
      "f.c",
      "#include <string.h>\nchar text[32];\nint f(char* from) { strcpy(text, from); return 1; }\n");
  box.write("main.c", "#include <stdio.h>\nint f(char*);\n"
                      "int main(int n, char** v) { return printf(\"%d\", n + f(v[0])); }\n");
  box.run("gcc -O2 -D_FORTIFY_SOURCE=2 -c f.c main.c; gcc f.o main.o -o old; gcc -O2 f.c main.o -o "
          "new");
  CHECK_THAT(box.flagcost("diff old new --strict").exits(1).out, Catch::Contains("f had it"));
}

TEST_CASE("a report to sign says what its passes leave open") {
  const AuditFolder box;
  box.write("a.c", "#include <stdio.h>\nint main(int n) { return printf(\"%d\", n); }\n");
  box.run("gcc -O2 -D_FORTIFY_SOURCE=2 a.c -o app");
  for (const std::string options : {"--format markdown", "--format html", "--summary"}) {
    CHECK_THAT(box.flagcost("audit app --require fortify-3,pie " + options).exits(0).out,
               Catch::Contains("whether the level is 2 or 3") &&
                   Catch::Contains("libc.so.6. These"));
  }
}

TEST_CASE("a baseline's finding in a file that was not named is not called mended") {
  const AuditFolder box;
  box.write("a.c", "int main(void) { return 0; }\n");
  box.run("mkdir bin; gcc -no-pie a.c -o bin/old; cp bin/old bin/older; gcc a.c -o app");
  box.flagcost("audit bin --require pie --write-baseline b.toml").exits(0);
  CHECK_THAT(box.flagcost("audit app --require pie --baseline b.toml").exits(0).err,
             Catch::Contains("pie in old (not among these files)"));
}

} // namespace flagcost::test
