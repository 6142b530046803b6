// One construct is hot, chosen by the argument, and the others are cold decoys. The tests find the
// lines by their comments.
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <functional>

#define APART __attribute__((noinline))

struct Shape {
  virtual unsigned area(unsigned scale) const = 0;
  virtual unsigned corners(unsigned more) const = 0;
};
struct Square : Shape {
  APART unsigned area(unsigned scale) const override { return scale * 3 + 1; }
  APART unsigned corners(unsigned more) const override { return more + 4; }
};
struct Circle : Square {
  APART unsigned corners(unsigned more) const override { return more + 1; }
};
Shape* volatile shape;

APART unsigned twice(unsigned value) { return value * 2 + 1; }
APART unsigned thrice(unsigned value) { return value * 3 + 1; }
unsigned (*volatile only)(unsigned) = twice;
unsigned (*volatile either)(unsigned) = twice;
volatile unsigned opcode = 200;
void switch_over();

static inline unsigned area_of(const Shape* one, unsigned scale) {
  return one->area(scale); // virtual-call
}

APART unsigned by_virtual(unsigned rounds) {
  unsigned sum = shape->corners(1);
  for (unsigned i = 0; i < rounds; ++i) sum = area_of(shape, sum);
  return sum + only(1);
}

APART unsigned by_overridden(unsigned rounds) {
  unsigned sum = 0;
  for (unsigned i = 0; i < rounds; ++i) sum = shape->corners(sum); // overridden
  return sum;
}

APART unsigned by_pointer(unsigned rounds) {
  unsigned sum = either(1);
  for (unsigned i = 0; i < rounds; ++i) {
    sum = only(sum); // function-pointer
  }
  return sum + shape->area(2);
}

APART unsigned by_either(unsigned rounds) {
  unsigned sum = 0;
  for (unsigned i = 0; i < rounds; ++i) sum = either(sum); // two-targets
  return sum;
}

APART unsigned forward(unsigned value) {
  return either(value); // tail-call
}

APART unsigned by_tail_call(unsigned rounds) {
  unsigned sum = 0;
  for (unsigned i = 0; i < rounds; ++i) sum = forward(sum);
  return sum;
}

APART unsigned choose(unsigned value, unsigned way) {
  if (way == 1) return only(value + 7);
  if (way == 2) return either(value / (way + opcode)); // second-tail-call
  return only(value ^ 5);
}

APART unsigned by_second_tail_call(unsigned rounds) {
  static volatile unsigned way = 2;
  unsigned sum = 0;
  for (unsigned i = 0; i < rounds; ++i) sum = choose(sum, way);
  return sum;
}

APART unsigned by_function(unsigned rounds, const std::function<unsigned(unsigned)>& step) {
  unsigned sum = 0;
  for (unsigned i = 0; i < rounds; ++i) sum = step(sum); // std-function
  return sum;
}

#define CASE(n) case n: __asm__ volatile("" : "+r"(sum)); sum = (sum ^ (n)) + (n) * 7; break;
#define CASES4(n) CASE(n) CASE(n + 1) CASE(n + 2) CASE(n + 3)
#define CASES16(n) CASES4(n) CASES4(n + 4) CASES4(n + 8) CASES4(n + 12)
#define CASES64(n) CASES16(n) CASES16(n + 16) CASES16(n + 32) CASES16(n + 48)


APART unsigned by_switch(unsigned rounds) {
  unsigned sum = only(1);
  for (unsigned i = 0; i < rounds * 8; ++i) {
    switch (opcode) { // switch
      CASES64(0) CASES64(64) CASES64(128) CASES64(192)
    }
  }
  return sum;
}

APART unsigned by_goto(unsigned rounds) {
  static void* volatile const labels[] = {&&again, &&done};
  unsigned sum = 0;
again:
  sum = sum * 5 + 1;
  goto* labels[--rounds == 0]; // computed-goto
done:
  return sum;
}

int main(int, char** argv) {
  Square square;
  Circle circle;
  shape = argv[1][0] == '-' ? &circle : &square;
  if (argv[1][0] == '-') switch_over();
  const std::function<unsigned(unsigned)> step = [](unsigned value) { return value + 3; };
  const auto rounds = [&](const char* name) { return std::strcmp(argv[1], name) == 0 ? 4000000U : 2U; };
  std::printf("%u\n", by_virtual(rounds("virtual-call")) + by_overridden(rounds("overridden")) +
                          by_pointer(rounds("function-pointer")) + by_either(rounds("two-targets")) +
                          by_tail_call(rounds("tail-call")) + by_function(rounds("std-function"), step) +
                          by_switch(rounds("switch")) + by_goto(rounds("computed-goto")) +
                          by_second_tail_call(rounds("second-tail-call")));
}
