// Many processes at once: each of the senders writes to each of the receivers in turn.
#include "common/hash.h"
#include "common/report.h"
#include "syscalls/rows.h"
#include "syscalls/system.h"

#include <sys/socket.h>
#include <unistd.h>

enum { SENDERS = 10, RECEIVERS = 10, PEERS = SENDERS + RECEIVERS, MESSAGE_WORDS = 12 };

// Message number i goes to receiver i % RECEIVERS, from sender i / RECEIVERS % SENDERS.
typedef struct Exchange {
  uint64_t seed;
  int64_t count;
  int mailboxes[RECEIVERS][2];
  int reports[2]; // Each peer writes a word when it is ready, and one when it is done.
  int start[2];   // Closing these two pipes releases all peers at once.
  int finish[2];
} Exchange;

static uint64_t content_of(const Exchange* exchange, int64_t number) {
  return hash_mix(exchange->seed + (uint64_t)number);
}

static void send_share(const Exchange* exchange, int sender) {
  const int64_t stride = (int64_t)SENDERS * RECEIVERS;
  for (int64_t first = (int64_t)sender * RECEIVERS; first < exchange->count; first += stride) {
    for (int to = 0; to < RECEIVERS && first + to < exchange->count; ++to) {
      const uint64_t message[MESSAGE_WORDS] = {content_of(exchange, first + to)};
      write_exactly(exchange->mailboxes[to][1], message, sizeof message);
    }
  }
}

// A sum, because the order of arrival is the scheduler's choice.
static uint64_t receive_share(const Exchange* exchange, int receiver) {
  uint64_t sum = 0;
  for (int64_t i = receiver; i < exchange->count; i += RECEIVERS) {
    uint64_t message[MESSAGE_WORDS];
    read_exactly(exchange->mailboxes[receiver][0], message, sizeof message);
    sum += message[0];
  }
  return sum;
}

static void await_closing(int pipe_end) {
  char byte = 0;
  require_call(read(pipe_end, &byte, 1) == 0, "read");
}

static void take_part(const Exchange* exchange, int peer) {
  close(exchange->start[1]);
  close(exchange->finish[1]);
  uint64_t sum = 0;
  write_exactly(exchange->reports[1], &sum, sizeof sum);
  await_closing(exchange->start[0]);
  if (peer < SENDERS) {
    send_share(exchange, peer);
  } else {
    sum = receive_share(exchange, peer - SENDERS);
  }
  write_exactly(exchange->reports[1], &sum, sizeof sum);
  await_closing(exchange->finish[0]);
}

static uint64_t sum_of_reports(const Exchange* exchange) {
  uint64_t total = 0;
  for (int i = 0; i < PEERS; ++i) {
    uint64_t sum = 0;
    read_exactly(exchange->reports[0], &sum, sizeof sum);
    total += sum;
  }
  return total;
}

Timing time_messages(uint64_t seed, int64_t count) {
  Exchange exchange = {.seed = seed, .count = count};
  for (int i = 0; i < RECEIVERS; ++i) {
    // Packets, so that the messages of several senders cannot mix.
    require_call(socketpair(AF_UNIX, SOCK_SEQPACKET, 0, exchange.mailboxes[i]) == 0, "socketpair");
  }
  require_call(pipe(exchange.reports) == 0 && pipe(exchange.start) == 0 &&
                   pipe(exchange.finish) == 0,
               "pipe");
  pid_t peers[PEERS];
  for (int i = 0; i < PEERS; ++i) {
    peers[i] = fork_peer();
    if (peers[i] == 0) {
      take_part(&exchange, i);
      _exit(0);
    }
  }
  close(exchange.reports[1]);
  close(exchange.start[0]);
  close(exchange.finish[0]);
  for (int i = 0; i < RECEIVERS; ++i) {
    close(exchange.mailboxes[i][0]);
    close(exchange.mailboxes[i][1]);
  }
  sum_of_reports(&exchange);

  const int64_t start = wall_nanoseconds();
  close(exchange.start[1]);
  const uint64_t received = sum_of_reports(&exchange);
  const int64_t elapsed = wall_nanoseconds() - start;

  close(exchange.finish[1]);
  for (int i = 0; i < PEERS; ++i) {
    await_peer(peers[i]);
  }
  close(exchange.reports[0]);
  uint64_t sent = 0;
  for (int64_t i = 0; i < count; ++i) {
    sent += content_of(&exchange, i);
  }
  require(received == sent, "the messages received are not those sent");
  return (Timing){elapsed, received};
}
