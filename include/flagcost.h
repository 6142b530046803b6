/* Lets flagcost measure a loop of your program in slices. It is for C and C++, and needs no
   library.

       while (flagcost_slice("parse")) parse(next_input());

   Each name is a row of the table. flagcost decides how many passes the loop makes, and gives every
   variant the same number. Outside flagcost the loop makes a few passes and ends, or as many as
   a variable like FLAGCOST_PASSES=parse=5000,print=200 says.

   Run one loop at a time, to its end. A pass should take 1 to 100 microseconds and should get other
   input than the last one. docs/measure.md has an example. This file is under the MIT licence. */
#ifndef FLAGCOST_H
#define FLAGCOST_H

#include <errno.h>
#include <fcntl.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* Returns 1 while the loop with this name is to make another pass, and then 0. */
static __inline__ int flagcost_slice(const char* name);

/* The same, but outside flagcost the loop makes this many passes. */
static __inline__ int flagcost_slice_or(const char* name, uint64_t passes);

/* The rest is how it works, and is not for programs to use.

   This variable names a folder with two FIFOs. The program writes a report to `reports` when a loop
   begins and after each turn, and then waits for its next turn on `turns`. Projects keep copies of
   this file, so other messages or another gauge need another variable. */
#define FLAGCOST_CHANNEL "FLAGCOST_SLICES_1"

enum {
  FLAGCOST_NAME_SIZE = 104,
  FLAGCOST_MOST_SLICES = 31, /* in one turn */
  FLAGCOST_CHAIN_CYCLES = 3600,
  FLAGCOST_ADDITIONS = 19200
};

/* One reading of the gauge, in ticks of the time stamp counter. */
struct flagcost_reading {
  uint32_t chain;     /* multiplications that wait for each other, so only the clock matters */
  uint32_t additions; /* independent additions, which slow down when the core is shared */
};

struct flagcost_turn {
  uint64_t slices; /* 0 ends the loop */
  uint64_t passes; /* in each slice */
};

struct flagcost_report {
  uint64_t slices; /* is 0 when the loop begins */
  char name[FLAGCOST_NAME_SIZE];
  uint64_t ticks[FLAGCOST_MOST_SLICES]; /* when it begins, the first is its own number of passes */
  struct flagcost_reading readings[FLAGCOST_MOST_SLICES + 1]; /* before and after each slice */
};

struct flagcost_loop {
  uint64_t passes_left; /* in this slice */
  uint64_t slice_start;
  int is_running;
  int is_measured;
  int reports;
  int turns;
  struct flagcost_turn turn;
  struct flagcost_report report;
};

#if defined(__x86_64__)

/* The instructions are spelt as bytes, so that no flag of the compiler or assembler can alter them.
   Reading the counter starts with a nop, or an audit could take its fence for that of a load. */
#define FLAGCOST_READ_COUNTER                                                                      \
  ".byte 0x90, 0x0f,0xae,0xe8, 0x0f,0x31, 0x0f,0xae,0xe8\n" /* nop; lfence; rdtsc; lfence */
#define FLAGCOST_RUN_CHAIN                                                                         \
  ".byte 0xb9, 150,0,0,0\n.p2align 6\n"         /* mov $150, %ecx */                               \
  ".rept 8\n.byte 0x4d,0x0f,0xaf,0xc0\n.endr\n" /* imul %r8, %r8, which takes 3 cycles */          \
  ".byte 0xff,0xc9, 0x75,0xdc\n"                /* dec %ecx; jnz to the first imul */
#define FLAGCOST_RUN_ADDITIONS                                                                     \
  ".byte 0xb9, 0x58,2,0,0\n.p2align 6\n.rept 4\n"              /* mov $600, %ecx */                \
  ".byte 0x49,1,0xd0, 0x49,1,0xd1, 0x49,1,0xd2, 0x49,1,0xd3\n" /* add %rdx to %r8 ... %r11 */      \
  ".byte 0x49,1,0xd4, 0x49,1,0xd5, 0x49,1,0xd6, 0x49,1,0xd7\n" /* add %rdx to %r12 ... %r15 */     \
  ".endr\n.byte 0xff,0xc9, 0x75,0x9c\n"                        /* dec %ecx; jnz to the first add */

static __inline__ uint64_t flagcost_ticks(void) {
  uint64_t low = 0;
  uint64_t high = 0;
  __asm__ __volatile__(FLAGCOST_READ_COUNTER : "=a"(low), "=d"(high) : : "memory");
  return high << 32U | low;
}

/* The chain runs before and after the additions. The quicker one counts, because an interrupt in
   the chain would make the core look wider than it is. The loops are aligned to cache lines, so in
   the section of your code they would pin all of that to its place. */
__attribute__((noinline, unused, section(".text.flagcost"))) static struct flagcost_reading
flagcost_read_gauge(void) {
  uint32_t at[4] = {0, 0, 0, 0};
  struct flagcost_reading reading;
  __asm__ __volatile__(
      FLAGCOST_READ_COUNTER ".byte 0x89,0xc6\n"                        /* mov %eax, %esi */
      FLAGCOST_RUN_CHAIN FLAGCOST_READ_COUNTER ".byte 0x89,0xc7\n"     /* to %edi */
      FLAGCOST_RUN_ADDITIONS FLAGCOST_READ_COUNTER ".byte 0x89,0xc3\n" /* to %ebx */
      FLAGCOST_RUN_CHAIN FLAGCOST_READ_COUNTER
      : "=S"(at[0]), "=D"(at[1]), "=b"(at[2]), "=a"(at[3])
      :
      : "rcx", "rdx", "r8", "r9", "r10", "r11", "r12", "r13", "r14", "r15", "cc", "memory");
  reading.chain = at[1] - at[0] < at[3] - at[2] ? at[1] - at[0] : at[3] - at[2];
  reading.additions = at[2] - at[1];
  return reading;
}

#else /* flagcost measures only on x86-64. Elsewhere the loops just run. */

static __inline__ uint64_t flagcost_ticks(void) {
  return 0;
}

static __inline__ struct flagcost_reading flagcost_read_gauge(void) {
  const struct flagcost_reading reading = {0, 0};
  return reading;
}

#endif

static __inline__ void flagcost_require(int condition) {
  if (!condition) {
    perror("flagcost.h cannot reach flagcost through $" FLAGCOST_CHANNEL);
    abort();
  }
}

static __inline__ int flagcost_open(const char* folder, const char* name) {
  char path[4096] = "";
  int fifo = -1;
  flagcost_require(strlen(folder) + strlen(name) < sizeof path);
  memcpy(path, folder, strlen(folder) + 1);
  memcpy(path + strlen(folder), name, strlen(name) + 1);
  fifo = open(path, O_RDWR);
  flagcost_require(fifo >= 0);
  return fifo;
}

/* Sends the report, and sleeps until the next turn. Other variants run meanwhile. */
static __inline__ void flagcost_await_turn(struct flagcost_loop* loop) {
  const int programs_errno = errno;
  flagcost_require(write(loop->reports, &loop->report, sizeof loop->report) > 0);
  while (read(loop->turns, &loop->turn, sizeof loop->turn) <= 0) {
    flagcost_require(errno == EINTR);
  }
  errno = programs_errno;
  loop->report.slices = 0;
  loop->report.readings[0] = flagcost_read_gauge();
}

static __inline__ uint64_t flagcost_passes_outside(const char* name, uint64_t otherwise) {
  const char* item = getenv("FLAGCOST_PASSES");
  for (; item; item = strchr(item, ',')) {
    item += *item == ',';
    if (strncmp(item, name, strlen(name)) == 0 && item[strlen(name)] == '=') {
      return strtoul(item + strlen(name) + 1, NULL, 10);
    }
  }
  return otherwise;
}

static __inline__ void flagcost_begin(struct flagcost_loop* loop, const char* name,
                                      uint64_t passes) {
  const char* folder = getenv(FLAGCOST_CHANNEL);
  memset(loop, 0, sizeof *loop);
  memcpy(loop->report.name, name,
         strlen(name) < FLAGCOST_NAME_SIZE ? strlen(name) : FLAGCOST_NAME_SIZE - 1);
  loop->turn.slices = loop->turn.passes = flagcost_passes_outside(name, passes);
  if (folder) {
    loop->is_measured = 1;
    loop->report.ticks[0] = loop->turn.passes;
    loop->reports = flagcost_open(folder, "/reports");
    loop->turns = flagcost_open(folder, "/turns");
    flagcost_await_turn(loop);
  }
}

/* Is called between slices. It stays out of line, so that it does not change the loop's code. */
__attribute__((noinline, unused)) static int
flagcost_next_slice(struct flagcost_loop* loop, const char* name, uint64_t passes) {
  const uint64_t now = flagcost_ticks();
  struct flagcost_report* report = &loop->report;
  if (!loop->is_running || strncmp(name, report->name, FLAGCOST_NAME_SIZE - 1) != 0) {
    flagcost_begin(loop, name, passes);
  } else if (loop->is_measured) {
    report->ticks[report->slices++] = now - loop->slice_start;
    report->readings[report->slices] = flagcost_read_gauge();
    if (report->slices == loop->turn.slices) {
      flagcost_await_turn(loop);
    }
  } else {
    loop->turn.slices = 0;
  }
  loop->is_running = loop->turn.slices > 0;
  if (loop->is_running) {
    loop->passes_left = loop->turn.passes - 1;
    loop->slice_start = flagcost_ticks();
  } else if (loop->is_measured) {
    close(loop->reports);
    close(loop->turns);
  }
  return loop->is_running;
}

static __inline__ int flagcost_slice_or(const char* name, uint64_t passes) {
  static struct flagcost_loop loop;
  if (loop.passes_left > 0) {
    --loop.passes_left;
    return 1;
  }
  return flagcost_next_slice(&loop, name, passes);
}

static __inline__ int flagcost_slice(const char* name) {
  return flagcost_slice_or(name, 10);
}

#endif
