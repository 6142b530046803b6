// What it costs to ask the kernel for things: the side of a mitigation that no compiler flag shows.
#include "common/arguments.h"
#include "common/hash.h"
#include "common/random.h"
#include "common/report.h"
#include "syscalls/rows.h"
#include "syscalls/system.h"

#include <stdlib.h>
#include <string.h>

typedef struct Operation {
  const char* name;
  uint64_t (*run)(uint64_t seed, Loop* loop);
  int passes;
  int per_pass;
} Operation;

// The passes give each row about the same time.
static const Operation operations[] = {
    {"syscall", run_syscall, 200000, 1},
    {"context-switch", run_context_switch, 8000, 2},
    {"pipe", run_pipe, 8000, 1},
    {"unix-socket", run_unix_socket, 5000, 1},
    {"tcp", run_tcp, 3000, 1},
    {"udp", run_udp, 4000, 1},
    {"udp-stream", run_udp_stream, 250, BURST},
    {"futex", run_futex, 10000, 2},
    {"messages", run_messages, 100, SENDERS* RECEIVERS},
    {"thread-messages", run_thread_messages, 100, SENDERS* RECEIVERS},
    {"process", run_process, 200, 1},
    {"exec", run_exec, 50, 1},
    {"thread", run_thread, 2000, 1},
    {"file", run_file, 2000, 1},
    {"small-file", run_small_file, 1000, 1},
    {"mmap", run_mmap, 1000, 1},
    {"malloc", run_malloc, 1000, CHUNKS},
    {"sendfile", run_sendfile, 10000, 1},
};

enum { ROWS = sizeof operations / sizeof *operations };

static const Program program = {.usage = "syscalls --seed N [--scale F]"};

int main(int argc, char** argv) {
  if (argc == 3 && strcmp(argv[1], EXIT_OPTION) == 0) {
    return (int)strtol(argv[2], NULL, 10);
  }
  const Arguments arguments = parse_arguments(&program, argc, argv);
  stay_on_this_core();
  Random random = {arguments.seed};
  uint64_t checksum = 0;
  Row rows[ROWS];
  for (int i = 0; i < ROWS; ++i) {
    const Operation* operation = &operations[i];
    Loop loop = {operation->name, (uint64_t)scaled(&arguments, operation->passes), 0, 0};
    checksum = hash_number(checksum, operation->run(random_next(&random), &loop));
    const double count = (double)loop.passes * operation->per_pass;
    rows[i] = (Row){operation->name, "ns/op", (double)loop.nanoseconds / count};
  }
  report(rows, ROWS, checksum);
  return 0;
}
