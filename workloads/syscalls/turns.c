// Two tasks on one core take turns at a token, so each turn needs a switch. They wait on a futex:
// sched_yield need not switch at all, and on a busy core gives a whole time slice to a stranger.
// The tasks are processes in one row and threads in the other, because the kernel flushes the
// branch predictor only between address spaces.
#include "common/hash.h"
#include "common/report.h"
#include "syscalls/rows.h"
#include "syscalls/system.h"

#include <errno.h>
#include <linux/futex.h>
#include <pthread.h>
#include <stdatomic.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

enum { LEADER, FOLLOWER };

typedef struct Game {
  atomic_uint turn;
  int futex_flags;
  bool is_over;
  uint64_t token;
} Game;

static void await_turn(Game* game, unsigned player) {
  while (atomic_load(&game->turn) != player) {
    const long result =
        syscall(SYS_futex, &game->turn, FUTEX_WAIT | game->futex_flags, !player, NULL);
    require_call(result == 0 || errno == EAGAIN || errno == EINTR, "futex");
  }
}

static void give_turn(Game* game, unsigned player) {
  atomic_store(&game->turn, player);
  require_call(syscall(SYS_futex, &game->turn, FUTEX_WAKE | game->futex_flags, 1) >= 0, "futex");
}

static void* follow(void* shared) {
  Game* game = shared;
  for (await_turn(game, FOLLOWER); !game->is_over; await_turn(game, FOLLOWER)) {
    game->token = hash_mix(game->token + 1);
    give_turn(game, LEADER);
  }
  return NULL;
}

static void play_round(Game* game) {
  const uint64_t expected = hash_mix(game->token + 1);
  give_turn(game, FOLLOWER);
  await_turn(game, LEADER);
  require(game->token == expected, "a turn was missed");
}

// Neither the follower's start nor its end is timed.
static uint64_t lead(Game* game, Loop* loop) {
  play_round(game);
  while (next_pass(loop)) {
    play_round(game);
  }
  game->is_over = true;
  give_turn(game, FOLLOWER);
  return game->token;
}

uint64_t run_context_switch(uint64_t seed, Loop* loop) {
  Game* game = mmap(NULL, sizeof *game, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
  require_call(game != MAP_FAILED, "mmap");
  *game = (Game){.turn = LEADER, .token = seed};
  const pid_t peer = fork_peer();
  if (peer == 0) {
    follow(game);
    _exit(0);
  }
  const uint64_t token = lead(game, loop);
  await_peer(peer);
  munmap(game, sizeof *game);
  return token;
}

uint64_t run_futex(uint64_t seed, Loop* loop) {
  Game game = {.turn = LEADER, .futex_flags = FUTEX_PRIVATE_FLAG, .token = seed};
  pthread_t thread = 0;
  errno = pthread_create(&thread, NULL, follow, &game);
  require_call(errno == 0, "pthread_create");
  const uint64_t token = lead(&game, loop);
  pthread_join(thread, NULL);
  return token;
}
