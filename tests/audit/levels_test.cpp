// The audit tells a flag's levels apart, and names the likely cause of a gap.
#include "audit/audit_folder.hpp"

namespace flagcost::test::levels {
namespace {

using Catch::Contains;

// Level 2 checks the first call. WRITE stands for one that only level 3 checks.
constexpr std::string_view allocating_source = R"(#include <stdio.h>
#include <stdlib.h>
#include <string.h>
char* copy(const char* text, unsigned long size, unsigned long used) {
  printf("%lu", size);
  char* to = malloc(size);
  if (to) WRITE;
  return to;
}
)";

} // namespace

TEST_CASE("FORTIFY 3 is told from 2") {
  const std::string compiler = GENERATE("gcc", "clang-19", "aarch64-linux-gnu-gcc");
  const std::string write =
      GENERATE("strcpy(to, text)", "memcpy(to, text, used)", R"(sprintf(to, "%lu", used))");
  INFO(compiler << ": " << write);
  const AuditFolder box;
  box.write("c.c", replace_all(allocating_source, "WRITE", write));
  box.run(fmt::format(
      "for level in 0 2 3; do {} -O2 -shared -fPIC -s -D_FORTIFY_SOURCE=$level c.c -o $level; done",
      compiler));
  CHECK(summary(box.audit("3"), "fortify-3") == "full 2/2");
  if (compiler == "clang-19" && write.starts_with("sprintf") && __GLIBC_PREREQ(2, 40)) {
    return; // the size then goes to the check through a function of the header, and shows no level
  }
  CHECK(summary(box.audit("2"), "fortify-3") == "partial 1/2");
  CHECK(verdict(box.audit("2"), "fortify") == "full");
  CHECK(verdict(box.audit("0"), "fortify-3") == "absent");
  box.flagcost("audit 3 --policy fortify-3").exits(0);
  CHECK_THAT(box.flagcost("audit 2 --policy fortify-3").exits(1).out,
             Contains("-D_FORTIFY_SOURCE=2"));
  CHECK_THAT(box.flagcost("diff 3 2").exits(1).out, Contains("fortify-3"));
  box.flagcost("diff 2 3 --strict").exits(0);
  box.flagcost("diff 2 0 --require fortify-3 --only required").exits(1);
}

TEST_CASE("level 3 may leave a write of the allocated size unchecked, and checks an array of "
          "variable length") {
  const std::string compiler = GENERATE("gcc", "clang-19");
  const AuditFolder box;
  const std::string command = compiler + " -O2 -w -shared -fPIC c.c -D_FORTIFY_SOURCE=";
  for (const char* write : {"memcpy(to, text, size)", "fread(to, 1, size, stdin)"}) {
    box.write("c.c", replace_all(allocating_source, "WRITE", write));
    CHECK(verdict(box.build(command + "3"), "fortify-3") == "full");
  }
  box.write("c.c", replace_all(replace_all(allocating_source, "WRITE", "puts(strcpy(to, text))"),
                               "* to = malloc(size)", " to[size]"));
  CHECK(verdict(box.build(command + "3"), "fortify-3") == "full");
  CHECK(verdict(box.build(command + "2"), "fortify-3") == "partial");
}

TEST_CASE("a copy to the end of a text in an array shows no level") {
  const std::string compiler = GENERATE("gcc", "aarch64-linux-gnu-gcc");
  const std::string array = GENERATE("static char name[99]", "char name[99]");
  const std::string start = GENERATE("strcpy(name, text)", "gets_text(name), use(strlen(name))",
                                     R"(gets_text(name), strcat(name, "/"))");
  INFO(compiler << ": " << array << "; " << start);
  const AuditFolder box;
  box.write("c.c", fmt::format("{}void gets_text(char*), use(long);\n"
                               "void name_it(const char* text, const char* end) {{\n"
                               "  {}; {}; strcat(name, end); puts(name);\n}}\n",
                               replace_all(allocating_source, "WRITE", "memcpy(to, text, used)"),
                               array, start));
  const std::string command = compiler + " -O2 -shared -fPIC c.c -D_FORTIFY_SOURCE=";
  CHECK(verdict(box.build(command + "2"), "fortify-3") == "partial");
  CHECK(verdict(box.build(command + "3"), "fortify-3") == "full");
}

TEST_CASE("an allocated size that is a difference shows level 3") {
  const AuditFolder box;
  box.write("c.c", replace_all(replace_all(allocating_source, "WRITE", "memcpy(to, text, used)"),
                               "malloc(size)", "malloc(size - (long)text + 1)"));
  CHECK_THAT(finding(box.build("gcc -O2 -shared -fPIC c.c -D_FORTIFY_SOURCE=3"), "fortify-3").note,
             Contains("known only at run time"));
}

TEST_CASE("the size -1 shows no level, however it is put into its register") {
  const std::string compiler = GENERATE("gcc -Os", "clang-19 -Oz");
  const AuditFolder box;
  box.write("c.c",
            replace_all(allocating_source, "WRITE", "strcpy(to, text)") +
                "int print(char* to, int number) { return sprintf(to, \"%d\", number) + 1; }\n");
  const std::string command = compiler + " -shared -fPIC c.c -D_FORTIFY_SOURCE=";
  CHECK(verdict(box.build(command + "2"), "fortify-3") == "partial");
  CHECK(verdict(box.build(command + "3"), "fortify-3") == "full");
}

TEST_CASE("the pattern of the gaps names their likely cause") {
  const AuditFolder box;
  std::string source = "#include <stdio.h>\n#include <string.h>\nvoid use(void*);\n";
  for (int number = 0; number < 4; ++number) {
    source += fmt::format(
        "void NAME(text{0})(char* s) {{ char a[6{0}]; strcpy(a, s); printf(\"%s %d\", a, 1); }}\n"
        "void NAME(number{0})(void) {{ int a = {0}; use(&a); }}\n",
        number);
  }
  box.write("c.c", source);
  box.run("gcc -O2 -fPIC '-DNAME(x)=x##_too' -c c.c -o bare.o");
  const auto cause = [&](const std::string& flags, const char* mitigation) {
    return finding(box.build("gcc -O2 -shared -fPIC -s '-DNAME(x)=x' c.c " + flags), mitigation)
        .cause;
  };
  CHECK_THAT(cause("-fstack-protector", "stack-protector"), Contains("plain -fstack-protector"));
  CHECK_THAT(cause("-fstack-protector-strong bare.o", "stack-protector"), Contains("lie together"));
  CHECK(cause("-fstack-protector-strong", "stack-protector").empty());
  CHECK_THAT(cause("-D_FORTIFY_SOURCE=1", "fortify"), Contains("-D_FORTIFY_SOURCE=1"));
  CHECK_THAT(cause("-D_FORTIFY_SOURCE=2 bare.o", "fortify"), Contains("lie together"));
}

} // namespace flagcost::test::levels
