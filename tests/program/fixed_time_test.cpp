// Programs whose time is the same however fast their code is.
#include "program/sandbox.hpp"

namespace flagcost::test {
namespace {

// The program does `body`, in which work() is slower under the variant `slow`.
Reply gate_on(const std::string& body, const std::string& options = "",
              const std::string& run = "./app", const std::string& flags = "") {
  const Sandbox box;
  box.write("app/app.c", R"(#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <sys/resource.h>
#include <sys/time.h>
#include <time.h>
#include <unistd.h>
#include <x86intrin.h>
#ifndef STEPS
#define STEPS 100000
#endif
static volatile int is_over;
static long done;
static void work(int times) {
  static volatile long result;
  long x = result;
  for (; times > 0; --times, ++done)
    for (int step = 0; step < STEPS; ++step) x = x * x + 1;
  result = x;
}
static void end(int signal) { is_over = signal; }
static void* end_later(void* unused) { usleep(150000); end(1); return unused; }
static double now(clockid_t clock) {
  struct timespec time;
  clock_gettime(clock, &time);
  return time.tv_sec + time.tv_nsec * 1e-9;
}
static double wall(void) { return now(CLOCK_MONOTONIC); }
int main(void) {
  const double start = wall();
  )" + body + "\n}\n");
  return box.project("-v slow=-DSTEPS=130000 --budget 10000% " + options,
                     "cc -O1 -pthread app.c -o app " + flags, run);
}

void check_no_slowdown(const Reply& reply) {
  check_failed(reply.exits(3).cell("slow"), "unsupported", "--metric");
  CHECK(reply.json().at("gate").at("passed") == false);
}

} // namespace

TEST_CASE("a program that runs for a fixed time gets no slowdown", "[alone]") {
  const std::string body = GENERATE(
      "while (wall() < start + 0.15) work(1);",
      "while (now(CLOCK_THREAD_CPUTIME_ID) < 0.15) work(1);", "while (clock() < 150000) work(1);",
      "struct rusage used; do work(1), getrusage(RUSAGE_SELF, &used);"
      "while (used.ru_utime.tv_usec < 150000 && used.ru_utime.tv_sec == 0);",
      "for (long last = __rdtsc() + 400000000; __rdtsc() < last;) work(1);",
      "signal(SIGALRM, end); ualarm(150000, 0); while (!is_over) work(1);",
      "signal(SIGPROF, end); setitimer(ITIMER_PROF, &(struct itimerval){{}, {0, 150000}}, 0);"
      "while (!is_over) work(1);",
      "pthread_t timer; pthread_create(&timer, 0, end_later, 0); while (!is_over) work(1);",
      "work(600); while (wall() < start + 1) usleep(1000);");
  INFO(body);
  check_no_slowdown(gate_on(body));
}

TEST_CASE("a fixed time is found in a static program, and where a script sets it", "[alone]") {
  check_no_slowdown(gate_on("while (wall() < start + 0.15) work(1);", "", "./app", "-static"));
  check_no_slowdown(gate_on("for (;;) work(1);", "", "timeout 0.15 ./app || true"));
}

TEST_CASE("the own metric of a program that runs for a fixed time keeps its slowdown", "[alone]") {
  const Reply reply =
      gate_on(R"(while (wall() < start + 0.15) work(1); printf("cost %d\n", STEPS);)",
              R"(--metric time --metric 'cost:ns:lower:cost (\S+)')");
  check_no_slowdown(reply);
  CHECK(reply.cell("slow", 1).at("slowdown").get<double>() == Approx(1.3));
}

TEST_CASE("a program that does fixed work keeps its slowdown, whatever it does with clocks") {
  const auto [body, run] = GENERATE(table<std::string, std::string>({
      {"work(600);", "timeout 60 ./app"},
      {"work(600); usleep(200000);", "./app"},
      {"for (int i = 0; i < 40; ++i) work(15), usleep(4000);", "./app"},
      {R"(work(600); fprintf(stderr, "%f %ld\n", wall() - start, clock());)", "./app"},
      {"for (double next = start; done < 600; work(1))"
       R"(if (wall() > next) next += 0.005, fprintf(stderr, "%ld\r", done);)",
       "./app"},
  }));
  INFO(body);
  CHECK(gate_on(body, "", run).cell("slow").at("status") == "ok");
}

} // namespace flagcost::test
