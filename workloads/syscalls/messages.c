// Many tasks at once: each of the senders writes to each of the receivers in turn.
#include "common/hash.h"
#include "common/report.h"
#include "syscalls/rows.h"
#include "syscalls/system.h"

#include <errno.h>
#include <pthread.h>
#include <sys/socket.h>
#include <unistd.h>

enum { PEERS = SENDERS + RECEIVERS, MESSAGE_WORDS = 12 };

// A content of 0 tells a sender, and through the first sender each receiver, to end.
typedef struct Exchange {
  int orders[SENDERS][2]; // Each brings its sender the content of its next messages.
  int mailboxes[RECEIVERS][2];
  int reports[2]; // Each receiver writes the sum of what it got in a pass.
} Exchange;

static void send_until_end(const Exchange* exchange, int sender) {
  uint64_t message[MESSAGE_WORDS] = {1};
  while (message[0] != 0) {
    read_exactly(exchange->orders[sender][0], message, sizeof *message);
    for (int to = 0; to < RECEIVERS && (message[0] != 0 || sender == 0); ++to) {
      write_exactly(exchange->mailboxes[to][1], message, sizeof message);
    }
  }
}

// It reports sums, because the order of arrival is the scheduler's choice.
static void receive_until_end(const Exchange* exchange, int receiver) {
  for (;;) {
    uint64_t sum = 0;
    for (int i = 0; i < SENDERS; ++i) {
      uint64_t message[MESSAGE_WORDS];
      read_exactly(exchange->mailboxes[receiver][0], message, sizeof message);
      if (message[0] == 0) {
        return;
      }
      sum += message[0];
    }
    write_exactly(exchange->reports[1], &sum, sizeof sum);
  }
}

static uint64_t exchange_once(const Exchange* exchange, uint64_t token) {
  uint64_t sent = 0;
  for (int i = 0; i < SENDERS; ++i) {
    const uint64_t content = hash_mix(token + (uint64_t)i) | 2U;
    write_exactly(exchange->orders[i][1], &content, sizeof content);
    sent += content;
  }
  uint64_t sums[RECEIVERS];
  read_exactly(exchange->reports[0], sums, sizeof sums);
  for (int i = 0; i < RECEIVERS; ++i) {
    require(sums[i] == sent, "the messages received are not those sent");
  }
  return sent;
}

static void close_both(const int ends[2]) {
  close(ends[0]);
  close(ends[1]);
}

typedef struct Peer {
  const Exchange* exchange;
  int number;
  pid_t process;
  pthread_t thread;
} Peer;

static void* play_part(void* shared) {
  const Peer* peer = shared;
  peer->number < SENDERS ? send_until_end(peer->exchange, peer->number)
                         : receive_until_end(peer->exchange, peer->number - SENDERS);
  return NULL;
}

static void start_peer(Peer* peer, bool as_thread) {
  if (as_thread) {
    errno = pthread_create(&peer->thread, NULL, play_part, peer);
    require_call(errno == 0, "pthread_create");
    return;
  }
  peer->process = fork_peer();
  if (peer->process == 0) {
    play_part(peer);
    _exit(0);
  }
}

static uint64_t run_exchange(bool with_threads, uint64_t seed, Loop* loop) {
  Exchange exchange;
  require_call(pipe(exchange.reports) == 0, "pipe");
  for (int i = 0; i < SENDERS; ++i) {
    require_call(pipe(exchange.orders[i]) == 0, "pipe");
  }
  for (int i = 0; i < RECEIVERS; ++i) {
    // Packets, so that the messages of several senders cannot mix.
    require_call(socketpair(AF_UNIX, SOCK_SEQPACKET, 0, exchange.mailboxes[i]) == 0, "socketpair");
  }
  Peer peers[PEERS];
  for (int i = 0; i < PEERS; ++i) {
    peers[i] = (Peer){.exchange = &exchange, .number = i};
    start_peer(&peers[i], with_threads);
  }

  uint64_t token = exchange_once(&exchange, seed); // Untimed: the peers have yet to start.
  while (next_pass(loop)) {
    token = exchange_once(&exchange, token);
  }

  const uint64_t end = 0;
  for (int i = 0; i < SENDERS; ++i) {
    write_exactly(exchange.orders[i][1], &end, sizeof end);
  }
  for (int i = 0; i < PEERS; ++i) {
    with_threads ? (void)pthread_join(peers[i].thread, NULL) : await_peer(peers[i].process);
  }
  for (int i = 0; i < SENDERS; ++i) {
    close_both(exchange.orders[i]);
  }
  for (int i = 0; i < RECEIVERS; ++i) {
    close_both(exchange.mailboxes[i]);
  }
  close_both(exchange.reports);
  return token;
}

uint64_t run_messages(uint64_t seed, Loop* loop) {
  return run_exchange(false, seed, loop);
}

uint64_t run_thread_messages(uint64_t seed, Loop* loop) {
  return run_exchange(true, seed, loop);
}
