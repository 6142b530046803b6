// Files in $TMPDIR. None keeps its name for longer than one call, so none is left behind.
#include "common/hash.h"
#include "common/random.h"
#include "common/report.h"
#include "syscalls/rows.h"
#include "syscalls/system.h"

#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/sendfile.h>
#include <sys/socket.h>
#include <unistd.h>

enum { BLOCKS = 16, BLOCK_WORDS = 2048, NAME_SIZE = 64 };

typedef struct Place {
  int folder;
  char name[NAME_SIZE];
} Place;

static Place open_place(void) {
  const char* folder = getenv("TMPDIR");
  Place place = {open(folder && *folder ? folder : "/tmp", O_PATH | O_DIRECTORY), ""};
  require_call(place.folder >= 0, "open $TMPDIR");
  snprintf(place.name, sizeof place.name, "syscalls-%08x-%016" PRIx64, (unsigned)getpid(),
           (uint64_t)wall_nanoseconds());
  return place;
}

// O_EXCL also proves that the file before this one is gone.
static int create_nameless(const Place* place) {
  const int file = openat(place->folder, place->name, O_RDWR | O_CREAT | O_EXCL, 0600);
  require_call(file >= 0, "create a file in $TMPDIR");
  require_call(unlinkat(place->folder, place->name, 0) == 0, "unlink");
  return file;
}

uint64_t run_file(uint64_t seed, Loop* loop) {
  const Place place = open_place();
  while (next_pass(loop)) {
    require_call(close(create_nameless(&place)) == 0, "close");
  }
  close(place.folder);
  return hash_number(seed, loop->passes);
}

uint64_t run_small_file(uint64_t seed, Loop* loop) {
  const Place place = open_place();
  uint64_t token = seed;
  while (next_pass(loop)) {
    const uint64_t content[4] = {token, ~token, token + 1, token + 2};
    uint64_t found[4] = {0};
    const int file = create_nameless(&place);
    write_exactly(file, content, sizeof content);
    require_call(pread(file, found, sizeof found, 0) >= 0, "pread");
    require(memcmp(found, content, sizeof found) == 0, "a file lost what was written to it");
    require_call(close(file) == 0, "close");
    token = hash_mix(found[2]);
  }
  close(place.folder);
  return token;
}

// Reads after each call, so a small socket buffer cannot block the only process.
static void send_block(int file, int block, const int ends[2], char* received, size_t size) {
  off_t offset = (off_t)size * block;
  for (size_t done = 0; done < size;) {
    const ssize_t sent = sendfile(ends[1], file, &offset, size - done);
    require_call(sent > 0, "sendfile");
    read_exactly(ends[0], received + done, (size_t)sent);
    done += (size_t)sent;
  }
}

uint64_t run_sendfile(uint64_t seed, Loop* loop) {
  static uint64_t content[BLOCKS][BLOCK_WORDS];
  static uint64_t received[BLOCK_WORDS];
  Random random = {seed};
  for (int i = 0; i < BLOCKS * BLOCK_WORDS; ++i) {
    content[i / BLOCK_WORDS][i % BLOCK_WORDS] = random_next(&random);
  }
  const Place place = open_place();
  const int file = create_nameless(&place);
  write_exactly(file, content, sizeof content);
  int ends[2] = {0};
  require_call(socketpair(AF_UNIX, SOCK_STREAM | SOCK_NONBLOCK, 0, ends) == 0, "socketpair");

  // Comparing whole blocks would be a good part of the time, so that is done for the last alone.
  uint64_t digest = 0;
  int block = 0;
  while (next_pass(loop)) {
    block = random_between(&random, 0, BLOCKS - 1);
    send_block(file, block, ends, (char*)received, sizeof received);
    const int word = random_between(&random, 0, BLOCK_WORDS - 1);
    require(received[word] == content[block][word], "sendfile sent other bytes than the file's");
    digest = hash_number(digest, received[word]);
  }
  require(memcmp(received, content[block], sizeof received) == 0,
          "sendfile sent other bytes than the file's");
  close(ends[0]);
  close(ends[1]);
  close(file);
  close(place.folder);
  return digest;
}
