// A short message to another process, and its answer.
#include "common/hash.h"
#include "common/report.h"
#include "syscalls/rows.h"
#include "syscalls/system.h"

#include <netinet/in.h>
#include <netinet/tcp.h>
#include <sys/socket.h>
#include <unistd.h>

typedef struct End {
  int in;
  int out;
} End;

static void close_end(End end) {
  close(end.in);
  if (end.out != end.in) {
    close(end.out);
  }
}

// Each burst of messages gets one answer. A message of 0 lets the peer end, after the timing.
static void answer(End end, int burst) {
  for (;;) {
    uint64_t digest = 0;
    for (int i = 0; i < burst; ++i) {
      uint64_t message = 0;
      read_exactly(end.in, &message, sizeof message);
      if (message == 0) {
        return;
      }
      digest = hash_mix(digest + message + 1);
    }
    write_exactly(end.out, &digest, sizeof digest);
  }
}

static uint64_t ask(End end, int burst, uint64_t token) {
  uint64_t digest = 0;
  for (int i = 0; i < burst; ++i) {
    const uint64_t message = token + (uint64_t)i;
    write_exactly(end.out, &message, sizeof message);
    digest = hash_mix(digest + message + 1);
  }
  uint64_t reply = 0;
  read_exactly(end.in, &reply, sizeof reply);
  require(reply == digest, "a round trip brought the wrong answer");
  return reply;
}

static uint64_t run_round_trips(End ours, End theirs, int burst, uint64_t seed, Loop* loop) {
  const pid_t peer = fork_peer();
  if (peer == 0) {
    close_end(ours);
    answer(theirs, burst);
    _exit(0);
  }
  close_end(theirs);
  uint64_t token = ask(ours, burst, seed | 1U); // Untimed: the peer has yet to start.
  while (next_pass(loop)) {
    token = ask(ours, burst, token);
  }
  const uint64_t last_question = 0;
  write_exactly(ours.out, &last_question, sizeof last_question);
  await_peer(peer);
  close_end(ours);
  return token;
}

uint64_t run_pipe(uint64_t seed, Loop* loop) {
  int there[2] = {0};
  int back[2] = {0};
  require_call(pipe(there) == 0 && pipe(back) == 0, "pipe");
  return run_round_trips((End){back[0], there[1]}, (End){there[0], back[1]}, 1, seed, loop);
}

uint64_t run_unix_socket(uint64_t seed, Loop* loop) {
  int ends[2] = {0};
  require_call(socketpair(AF_UNIX, SOCK_STREAM, 0, ends) == 0, "socketpair");
  return run_round_trips((End){ends[0], ends[0]}, (End){ends[1], ends[1]}, 1, seed, loop);
}

static End without_delay(int socket) {
  const int on = 1;
  require_call(setsockopt(socket, IPPROTO_TCP, TCP_NODELAY, &on, sizeof on) == 0, "setsockopt");
  return (End){socket, socket};
}

uint64_t run_tcp(uint64_t seed, Loop* loop) {
  struct sockaddr_in loopback = {.sin_family = AF_INET, .sin_addr = {htonl(INADDR_LOOPBACK)}};
  struct sockaddr* address = (struct sockaddr*)&loopback;
  socklen_t size = sizeof loopback;
  const int listener = socket(AF_INET, SOCK_STREAM, 0);
  const int client = socket(AF_INET, SOCK_STREAM, 0);
  require_call(listener >= 0 && client >= 0, "socket");
  require_call(bind(listener, address, size) == 0 && listen(listener, 1) == 0 &&
                   getsockname(listener, address, &size) == 0,
               "listen on 127.0.0.1");
  require_call(connect(client, address, size) == 0, "connect to 127.0.0.1");
  const int server = accept(listener, NULL, NULL);
  require_call(server >= 0, "accept");
  close(listener);
  // Closing then resets the connection, which would otherwise hold its port for another minute.
  const struct linger reset = {.l_onoff = 1};
  require_call(setsockopt(server, SOL_SOCKET, SO_LINGER, &reset, sizeof reset) == 0, "setsockopt");
  return run_round_trips(without_delay(client), without_delay(server), 1, seed, loop);
}

// Two sockets on 127.0.0.1, each of which hears only the other.
static uint64_t run_datagrams(int burst, uint64_t seed, Loop* loop) {
  int ends[2] = {0};
  struct sockaddr_in addresses[2];
  socklen_t size = sizeof *addresses;
  for (int i = 0; i < 2; ++i) {
    addresses[i] =
        (struct sockaddr_in){.sin_family = AF_INET, .sin_addr = {htonl(INADDR_LOOPBACK)}};
    struct sockaddr* address = (struct sockaddr*)&addresses[i];
    ends[i] = socket(AF_INET, SOCK_DGRAM, 0);
    require_call(ends[i] >= 0 && bind(ends[i], address, size) == 0 &&
                     getsockname(ends[i], address, &size) == 0,
                 "bind to 127.0.0.1");
  }
  for (int i = 0; i < 2; ++i) {
    require_call(connect(ends[i], (struct sockaddr*)&addresses[1 - i], size) == 0,
                 "connect to 127.0.0.1");
  }
  return run_round_trips((End){ends[0], ends[0]}, (End){ends[1], ends[1]}, burst, seed, loop);
}

uint64_t run_udp(uint64_t seed, Loop* loop) {
  return run_datagrams(1, seed, loop);
}

uint64_t run_udp_stream(uint64_t seed, Loop* loop) {
  return run_datagrams(BURST, seed, loop);
}
