// For each kind of memory-safety check, a site that pays most of its cost and one that pays the rest.
// The argument names the kind. With -DEXEMPT, the first site does without its check.
#include <cstdio>
#include <cstring>
#include <string_view>
#include <vector>

#define APART __attribute__((noinline))
#ifdef EXEMPT
#define UNLESS_EXEMPT(checked, exempt) exempt
#else
#define UNLESS_EXEMPT(checked, exempt) checked
#endif

namespace {

using Numbers = std::vector<int>;

volatile unsigned hidden_size = 16;

inline void keep(const void* memory) {
  __asm__ volatile("" : : "r"(memory) : "memory");
}

APART int format_record(int id) {
  char small[8], line[16384] UNLESS_EXEMPT(, __attribute__((uninitialized))); // zero-init
  line[0] = small[0] = static_cast<char>(id);
  keep(line);
  keep(small);
  return line[0];
}

APART int format_header(int id) {
  char header[4096];
  header[0] = static_cast<char>(id);
  keep(header);
  return header[0];
}

// clang can move the check out of a loop that only reads or that goes forwards.
APART void flip(Numbers& all, std::size_t count) {
  for (std::size_t index = 0; index < (count & ~std::size_t{15}); ++index) {
    UNLESS_EXEMPT(all, all.data())[count - 1 - index] ^= 2; // assertion
  }
}

APART void mark(Numbers& all, std::size_t count) {
  for (std::size_t index = 0; index < (count & ~std::size_t{15}); ++index) {
    all[count - 1 - index] |= 1;
  }
}

UNLESS_EXEMPT(, __attribute__((no_sanitize("signed-integer-overflow"))))
APART int total_of(const int* all) {
  int total = 0;
  for (std::size_t index = 0; index < 1024; ++index) {
    total += all[index]; // ubsan
  }
  return total;
}

APART int balance_of(const int* all) {
  int balance = 0;
  for (std::size_t index = 0; index < 256; ++index) {
    balance -= all[index];
  }
  return balance;
}

APART void copy_words(const char* from, unsigned size) {
  char to[size];
  for (unsigned offset = 0; offset < 96; ++offset) {
    UNLESS_EXEMPT(memcpy, __builtin_memcpy)(to + offset % 8, from + offset, 8); // fortify
    keep(to);
  }
  for (unsigned offset = 0; offset < 24; ++offset) {
    memset(to + offset % 8, 1, 8);
    keep(to);
  }
}

UNLESS_EXEMPT(, __attribute__((no_stack_protector)))
APART int next_digit(int digit) { // canary
  char digits[4];
  keep(digits);
  return digit ^ 1;
}

APART int next_letter(int letter) {
  char letters[4];
  keep(letters);
  return letter ^ 2;
}

// clang has no attribute that spares a function its probes, so there the frame shrinks.
APART int with_large_frame(int id) { // stack-probe
  char pages[UNLESS_EXEMPT(262144, 64)];
  keep(pages);
  return id;
}

APART int with_medium_frame(int id) {
  char pages[65536];
  keep(pages);
  return id;
}

int run(std::string_view kind) {
  Numbers all(64 * hidden_size, 1);
  int result = 0;
  const auto repeat = [&](int times, auto work) {
    for (int round = 0; round < times; ++round) {
      keep(all.data());
      result ^= work(round);
    }
  };
  if (kind == "zero-init") {
    repeat(200'000, [](int round) { return format_record(round) ^ format_header(round); });
  } else if (kind == "assertion") {
    repeat(100'000, [&](int) { return flip(all, 64 * hidden_size), mark(all, 16 * hidden_size), all[0]; });
  } else if (kind == "ubsan") {
    repeat(100'000, [&](int) { return total_of(all.data()) ^ balance_of(all.data()); });
  } else if (kind == "fortify") {
    repeat(150'000, [&](int) { return copy_words(reinterpret_cast<const char*>(all.data()), hidden_size), 0; });
  } else if (kind == "canary") {
    repeat(8'000'000, [](int round) { return next_letter(next_digit(next_digit(next_digit(next_digit(round))))); });
  } else {
    repeat(300'000, [](int round) { return with_medium_frame(with_large_frame(round)); });
  }
  return result;
}

} // namespace

int main(int, char** words) {
  return std::printf("result: %d\n", run(words[1])) < 0;
}
