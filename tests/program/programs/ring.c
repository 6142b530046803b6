// Costs 1 if the file in its argument exists, and then makes that file. It opens files only through
// io_uring.
#include <fcntl.h>
#include <linux/io_uring.h>
#include <stdint.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

#ifndef COST
#define COST 100
#endif

int main(int argc, char** argv) {
  struct io_uring_params layout = {0};
  const int ring = (int)syscall(SYS_io_uring_setup, 2, &layout);
  if (ring < 0 || argc < 2) {
    perror("io_uring_setup");
    return 1;
  }
  const int access = PROT_READ | PROT_WRITE;
  char* queues = mmap(NULL, 4096, access, MAP_SHARED, ring, IORING_OFF_SQ_RING);
  struct io_uring_sqe* requests = mmap(NULL, 4096, access, MAP_SHARED, ring, IORING_OFF_SQES);
  const unsigned flags[] = {O_RDONLY, O_WRONLY | O_CREAT};
  for (unsigned i = 0; i < 2; ++i) {
    requests[i] = (struct io_uring_sqe){.opcode = IORING_OP_OPENAT,
                                        .fd = AT_FDCWD,
                                        .addr = (uintptr_t)argv[1],
                                        .len = 0600,
                                        .open_flags = flags[i]};
    ((unsigned*)(queues + layout.sq_off.array))[i] = i;
    *(unsigned*)(queues + layout.sq_off.tail) = i + 1;
    syscall(SYS_io_uring_enter, ring, 1, i + 1, IORING_ENTER_GETEVENTS, NULL, 0);
  }
  const struct io_uring_cqe* results = (struct io_uring_cqe*)(queues + layout.cq_off.cqes);
  printf("cost: %d\n", results[0].res >= 0 ? 1 : COST);
  return 0;
}
