// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
// What the program tells the scenario, and how it waits for it.
#include <errno.h>
#include <inttypes.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "verbs.h"

static char facts[2048];

static void add(const char* name, const char* quote, const char* value) {
  size_t used = strlen(facts);
  snprintf(facts + used, sizeof(facts) - used, ", \"%s\": %s%s%s", name, quote, value, quote);
}

void fact(const char* name, uint64_t value) {
  char text[24];
  snprintf(text, sizeof(text), "%" PRIu64, value);
  add(name, "", text);
}

void fact_text(const char* name, const char* value) { add(name, "\"", value); }

void fact_address(const char* name, const void* value) {
  char text[24];
  snprintf(text, sizeof(text), "%p", value);
  fact_text(name, text);
}

void print_facts(void) { printf("{\"pid\": %d%s}\n", getpid(), facts); }

void await_signal(void) {
  sigset_t signals;
  int received;

  sigemptyset(&signals);
  sigaddset(&signals, SIGUSR1);
  sigaddset(&signals, SIGINT);
  sigaddset(&signals, SIGTERM);
  sigprocmask(SIG_BLOCK, &signals, NULL);
  print_facts();
  puts("ready");
  fflush(stdout);
  sigwait(&signals, &received);
  sigprocmask(SIG_UNBLOCK, &signals, NULL);
}

void require(bool done, const char* what) {
  if (done) return;
  fprintf(stderr, "verbs: failed: %s (errno: %s)\n", what, strerror(errno));
  exit(2);
}
