// What it costs to ask the kernel for things: the side of a mitigation that no compiler flag shows.
#include "common/arguments.h"
#include "common/hash.h"
#include "common/random.h"
#include "common/report.h"
#include "syscalls/rows.h"
#include "syscalls/system.h"

typedef struct Operation {
  const char* name;
  Timing (*time)(uint64_t seed, int64_t count);
  int count;
} Operation;

// The counts give each row about the same time.
static const Operation operations[] = {
    {"syscall", time_syscall, 200000},
    {"context-switch", time_context_switch, 8000},
    {"pipe", time_pipe, 8000},
    {"unix-socket", time_unix_socket, 5000},
    {"tcp", time_tcp, 3000},
    {"futex", time_futex, 10000},
    {"messages", time_messages, 10000},
    {"process", time_process, 200},
    {"thread", time_thread, 2000},
    {"file", time_file, 2000},
    {"mmap", time_mmap, 1000},
    {"sendfile", time_sendfile, 10000},
};

enum { ROWS = sizeof operations / sizeof *operations, WARM_UP_SHARE = 20 };

static const Program program = {.usage = "syscalls --seed N [--scale F]"};

int main(int argc, char** argv) {
  const Arguments arguments = parse_arguments(&program, argc, argv);
  stay_on_this_core();
  Random random = {arguments.seed};
  uint64_t checksum = 0;
  Row rows[ROWS];
  for (int i = 0; i < ROWS; ++i) {
    const Operation* operation = &operations[i];
    const int64_t count = scaled(&arguments, operation->count);
    operation->time(random_next(&random), 1 + count / WARM_UP_SHARE);
    const Timing timing = operation->time(random_next(&random), count);
    checksum = hash_number(checksum, timing.digest);
    rows[i] = (Row){operation->name, "ns/op", (double)timing.nanoseconds / (double)count};
  }
  report(rows, ROWS, checksum);
  return 0;
}
