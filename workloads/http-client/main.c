// Asks a web server on 127.0.0.1 for a page, on many connections, and checks every reply.
#include "common/hash.h"
#include "common/report.h"

#include <netinet/in.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <time.h>
#include <unistd.h>

enum { connections = 20, most_page_size = 16384, most_header_size = 1024 };

typedef struct Page {
  char bytes[most_page_size];
  size_t size;
} Page;

static struct sockaddr_in loopback(long port) {
  return (struct sockaddr_in){
      .sin_family = AF_INET, .sin_port = htons((uint16_t)port), .sin_addr = {htonl(0x7f000001)}};
}

static void print_free_port(void) {
  struct sockaddr_in address = loopback(0);
  socklen_t size = sizeof address;
  const int holder = socket(AF_INET, SOCK_STREAM, 0);
  require(bind(holder, (struct sockaddr*)&address, size) == 0 &&
              getsockname(holder, (struct sockaddr*)&address, &size) == 0,
          "127.0.0.1 has no free port");
  printf("%d\n", ntohs(address.sin_port));
}

static int connect_to(long port) {
  const struct sockaddr_in address = loopback(port);
  const int server = socket(AF_INET, SOCK_STREAM, 0);
  // Closing then resets the connection, which would otherwise hold its port for another minute.
  const struct linger reset = {.l_onoff = 1};
  require(setsockopt(server, SOL_SOCKET, SO_LINGER, &reset, sizeof reset) == 0 &&
              connect(server, (const struct sockaddr*)&address, sizeof address) == 0,
          "there is no server at that port");
  return server;
}

static void ask(int server, bool keeps_alive) {
  const char* request = keeps_alive
                            ? "GET /page HTTP/1.1\r\nHost: localhost\r\n\r\n"
                            : "GET /page HTTP/1.1\r\nHost: localhost\r\nConnection: close\r\n\r\n";
  require(send(server, request, strlen(request), MSG_NOSIGNAL) == (ssize_t)strlen(request),
          "the server took no request");
}

// Checks the header as soon as it has come, so that a shorter reply does not hang the client.
static uint64_t take_reply(int server, const Page* page, uint64_t checksum) {
  char reply[most_header_size + most_page_size];
  size_t have = 0;
  const char* end_of_header = NULL;
  while (!end_of_header || reply + have < end_of_header + 4 + page->size) {
    const ssize_t count = recv(server, reply + have, sizeof reply - 1 - have, 0);
    require(count > 0, "the server gave no whole reply");
    have += (size_t)count;
    reply[have] = '\0';
    end_of_header = strstr(reply, "\r\n\r\n");
    if (end_of_header) {
      const char* length = strstr(reply, "\r\nContent-Length:");
      require(strncmp(reply, "HTTP/1.1 200 ", 13) == 0, "the server's status is not 200");
      require(length && strtoul(strchr(length, ':') + 1, NULL, 10) == page->size,
              "the server sent a page of another length");
    }
  }
  const char* body = end_of_header + 4;
  require(body + page->size == reply + have && memcmp(body, page->bytes, page->size) == 0,
          "the server sent another page");
  return hash_number(checksum, (uint8_t)body[checksum % page->size]);
}

static uint64_t fetch(long port, const Page* page, long rounds, bool keeps_alive) {
  int servers[connections] = {0};
  uint64_t checksum = 0;
  for (long round = 0; round < rounds; ++round) {
    for (int i = 0; i < connections; ++i) {
      if (round == 0 || !keeps_alive) {
        servers[i] = connect_to(port);
      }
      ask(servers[i], keeps_alive);
    }
    for (int i = 0; i < connections; ++i) {
      checksum = take_reply(servers[i], page, checksum);
      if (round == rounds - 1 || !keeps_alive) {
        close(servers[i]);
      }
    }
  }
  return checksum;
}

static double now(void) {
  struct timespec time;
  clock_gettime(CLOCK_MONOTONIC, &time);
  return (double)time.tv_sec + (double)time.tv_nsec * 1e-9;
}

int main(int argc, char** argv) {
  if (argc == 2 && strcmp(argv[1], "free-port") == 0) {
    print_free_port();
    return 0;
  }
  const long port = argc == 3 ? strtol(argv[1], NULL, 10) : 0;
  const long rounds = argc == 3 ? strtol(argv[2], NULL, 10) : 0;
  if (port < 1 || port > UINT16_MAX || rounds < 1) {
    fputs("usage: client free-port\n       client PORT ROUNDS <PAGE\n", stderr);
    return 2;
  }
  static Page page;
  page.size = fread(page.bytes, 1, sizeof page.bytes, stdin);
  require(page.size > 0 && page.size < sizeof page.bytes, "the page is empty, or too long");

  Row rows[] = {{"keep-alive", "requests/s", 0}, {"connect", "requests/s", 0}};
  uint64_t checksum = 0;
  for (int row = 0; row < 2; ++row) {
    const double start = now();
    checksum = hash_number(checksum, fetch(port, &page, rounds, row == 0));
    rows[row].value = (double)(rounds * connections) / (now() - start);
  }
  report(rows, 2, checksum);
  return 0;
}
