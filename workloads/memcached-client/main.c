// Sends pipelined set and get requests to a memcached, and checks every reply.
#include "common/arguments.h"
#include "common/hash.h"
#include "common/random.h"
#include "common/report.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <time.h>

enum { keys = 10000, pipeline = 50, value_size = 32, batches = 4000 };

typedef struct Text {
  char bytes[pipeline * 128];
  size_t size;
} Text;

static void add_line(Text* text, const char* line) {
  const int length =
      snprintf(text->bytes + text->size, sizeof text->bytes - text->size, "%s\r\n", line);
  text->size += (size_t)length;
}

// Adds a request, and the reply that it must get.
static void add_request(Text* requests, Text* replies, bool is_set, int key, uint64_t seed) {
  char value[value_size + 1];
  char line[64];
  const uint64_t content = hash_number(seed, (uint64_t)key);
  snprintf(value, sizeof value, "%016" PRIx64 "%016" PRIx64, content, ~content);
  if (is_set) {
    snprintf(line, sizeof line, "set key%d 0 0 %d", key, value_size);
    add_line(requests, line);
    add_line(requests, value);
    add_line(replies, "STORED");
    return;
  }
  snprintf(line, sizeof line, "get key%d", key);
  add_line(requests, line);
  snprintf(line, sizeof line, "VALUE key%d 0 %d", key, value_size);
  add_line(replies, line);
  add_line(replies, value);
  add_line(replies, "END");
}

// Compares each piece as it comes, so that a wrong reply that is shorter does not hang the client.
static uint64_t exchange(int server, const Text* requests, const Text* replies, uint64_t checksum) {
  char received[sizeof replies->bytes];
  require(send(server, requests->bytes, requests->size, MSG_NOSIGNAL) == (ssize_t)requests->size,
          "the server took no request");
  for (size_t have = 0; have < replies->size;) {
    const ssize_t count = recv(server, received + have, replies->size - have, 0);
    require(count > 0, "the server gave no reply");
    require(memcmp(received + have, replies->bytes + have, (size_t)count) == 0,
            "the server gave a wrong reply");
    have += (size_t)count;
  }
  return hash_bytes(checksum, received, replies->size);
}

static double now(void) {
  struct timespec time;
  clock_gettime(CLOCK_MONOTONIC, &time);
  return (double)time.tv_sec + (double)time.tv_nsec * 1e-9;
}

int main(int argc, char** argv) {
  const Program program = {"client --socket PATH --seed N [--scale F]", "--socket"};
  const Arguments arguments = parse_arguments(&program, argc, argv);
  struct sockaddr_un address = {.sun_family = AF_UNIX};
  snprintf(address.sun_path, sizeof address.sun_path, "%s",
           arguments.own_value ? arguments.own_value : "");
  const int server = socket(AF_UNIX, SOCK_STREAM, 0);
  require(connect(server, (struct sockaddr*)&address, sizeof address) == 0,
          "there is no server at that socket");

  const int64_t requests = scaled(&arguments, batches) * pipeline;
  const int stored = requests < keys ? (int)requests : keys;
  Row rows[] = {{"set", "requests/s", 0}, {"get", "requests/s", 0}};
  Random random = {arguments.seed};
  uint64_t checksum = 0;
  for (int row = 0; row < 2; ++row) {
    const double start = now();
    for (int64_t done = 0; done < requests;) {
      Text sent = {.size = 0};
      Text expected = {.size = 0};
      for (int i = 0; i < pipeline; ++i, ++done) {
        add_request(&sent, &expected, row == 0,
                    row == 0 ? (int)(done % stored) : random_between(&random, 0, stored - 1),
                    arguments.seed);
      }
      checksum = exchange(server, &sent, &expected, checksum);
    }
    rows[row].value = (double)requests / (now() - start);
  }
  report(rows, 2, checksum);
  return 0;
}
