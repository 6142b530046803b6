#include "audit/workshop.hpp"

namespace flagcost::test {

TEST_CASE("a main that lies just before the start-up code is the program's") {
  const Workshop shop;
  shop.write("tiny.c", R"(
    #include <stdio.h>
    static int f(int x) { return x * 3 + 1; }
    int (*volatile g)(int) = f;
    int main() { unsigned s = 0; for (int i = 0; i < 5000000; i++) s += g(i); printf("%u\n", s); })");
  const std::string flags = GENERATE("", "-s", "-no-pie");
  CHECK(summary(shop.build("gcc -O2 tiny.c " + flags), "retpoline") == "absent 0/1");
}

} // namespace flagcost::test
