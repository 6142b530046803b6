// Processes and threads that start, hand back a number and end.
#include "common/hash.h"
#include "common/report.h"
#include "syscalls/rows.h"
#include "syscalls/system.h"

#include <errno.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <sys/wait.h>
#include <unistd.h>

static void exit_through_exec(int status) {
  char text[16];
  snprintf(text, sizeof text, "%d", status);
  execl("/proc/self/exe", "syscalls", EXIT_OPTION, text, (char*)NULL);
  perror("error: exec /proc/self/exe");
  _exit(255); // No answer is as high.
}

static uint64_t run_children(void (*end_with)(int status), uint64_t seed, Loop* loop) {
  signal(SIGCHLD, SIG_DFL); // These children are no peers: their status is their answer.
  uint64_t token = seed;
  while (next_pass(loop)) {
    token = hash_mix(token + 1);
    const int answer = (int)(token & 0x7f);
    const pid_t child = fork();
    if (child == 0) {
      end_with(answer);
    }
    require_call(child > 0, "fork");
    int status = 0;
    require_call(waitpid(child, &status, 0) == child, "waitpid");
    require(WIFEXITED(status) && WEXITSTATUS(status) == answer, "a child gave the wrong status");
  }
  return token;
}

uint64_t run_process(uint64_t seed, Loop* loop) {
  return run_children(_exit, seed, loop);
}

uint64_t run_exec(uint64_t seed, Loop* loop) {
  return run_children(exit_through_exec, seed, loop);
}

static void* advance_token(void* shared) {
  uint64_t* token = shared;
  *token = hash_mix(*token + 1);
  return NULL;
}

uint64_t run_thread(uint64_t seed, Loop* loop) {
  uint64_t token = seed;
  while (next_pass(loop)) {
    const uint64_t expected = hash_mix(token + 1);
    pthread_t thread = 0;
    errno = pthread_create(&thread, NULL, advance_token, &token);
    require_call(errno == 0, "pthread_create");
    require(pthread_join(thread, NULL) == 0 && token == expected, "a thread did not do its work");
  }
  return token;
}
