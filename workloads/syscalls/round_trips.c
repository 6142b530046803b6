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

// A question of 0 gets no answer: it lets the peer end, after the timing.
static void answer(End end) {
  uint64_t token = 0;
  for (read_exactly(end.in, &token, sizeof token); token != 0;
       read_exactly(end.in, &token, sizeof token)) {
    token = hash_mix(token + 1);
    write_exactly(end.out, &token, sizeof token);
  }
}

static uint64_t ask(End end, uint64_t token) {
  uint64_t reply = 0;
  write_exactly(end.out, &token, sizeof token);
  read_exactly(end.in, &reply, sizeof reply);
  require(reply == hash_mix(token + 1), "a round trip brought the wrong answer");
  return reply;
}

static uint64_t run_round_trips(End ours, End theirs, uint64_t seed, Loop* loop) {
  const pid_t peer = fork_peer();
  if (peer == 0) {
    close_end(ours);
    answer(theirs);
    _exit(0);
  }
  close_end(theirs);
  uint64_t token = ask(ours, seed | 1U); // Untimed: the peer has yet to start.
  while (next_pass(loop)) {
    token = ask(ours, token);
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
  return run_round_trips((End){back[0], there[1]}, (End){there[0], back[1]}, seed, loop);
}

uint64_t run_unix_socket(uint64_t seed, Loop* loop) {
  int ends[2] = {0};
  require_call(socketpair(AF_UNIX, SOCK_STREAM, 0, ends) == 0, "socketpair");
  return run_round_trips((End){ends[0], ends[0]}, (End){ends[1], ends[1]}, seed, loop);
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
  return run_round_trips(without_delay(client), without_delay(server), seed, loop);
}
