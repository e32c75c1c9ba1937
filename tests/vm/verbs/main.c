// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#include <getopt.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "verbs.h"

struct options options;

static const struct {
  const char* name;
  case_function* run;
} cases[] = {
    {"stale-key", stale_key},
    {"rereg-rights", rereg_rights},
    {"rereg-pd", rereg_pd},
    {"rereg-key", rereg_key},
    {"zero-key", zero_key},
    {"no-rights", no_rights},
    {"out-of-bounds", out_of_bounds},
    {"wrong-pd", wrong_pd},
    {"unknown-key", unknown_key},
    {"stale-lkey", stale_lkey},
    {"short-lkey", short_lkey},
    {"leftover", leftover},
    {"leftover-after-error", leftover_after_error},
    {"rnr", rnr},
    {"peer-gone", peer_gone},
    {"namesake", namesake},
    {"short-receive", short_receive},
    {"cq-overflow", cq_overflow},
    {"reset-to-rts", reset_to_rts},
    {"missing-attribute", missing_attribute},
    {"early-send", early_send},
};
enum { CASES = sizeof(cases) / sizeof(cases[0]) };

static _Noreturn void usage(void) {
  fputs(
      "usage: verbs hog [--count N] [--spare N]\n"
      "       verbs CASE [--healthy] [--pause] [--read] [--peer ADDRESS]\ncases:\n",
      stderr);
  for (int i = 0; i < CASES; i++) fprintf(stderr, "  %s\n", cases[i].name);
  exit(2);
}

static const char* parse(int argc, char** argv) {
  static const struct option known[] = {{"healthy", no_argument, NULL, 'h'},
                                        {"pause", no_argument, NULL, 'p'},
                                        {"read", no_argument, NULL, 'r'},
                                        {"count", required_argument, NULL, 'c'},
                                        {"spare", required_argument, NULL, 's'},
                                        {"peer", required_argument, NULL, 'a'},
                                        {0}};

  for (int option; (option = getopt_long(argc, argv, "", known, NULL)) != -1;) {
    switch (option) {
      case 'h': options.healthy = true; break;
      case 'p': options.pause = true; break;
      case 'r': options.read = true; break;
      case 'c': options.count = atol(optarg); break;
      case 's': options.spare = atol(optarg); break;
      case 'a': options.peer = optarg; break;
      default: usage();
    }
  }
  if (optind != argc - 1) usage();
  return argv[optind];
}

int main(int argc, char** argv) {
  const char* name = parse(argc, argv);
  struct pair pair;

  if (!strcmp(name, "hog")) {
    pair_open(&pair);
    hog(&pair);
    return 0;
  }
  for (int i = 0; i < CASES; i++) {
    if (strcmp(name, cases[i].name)) continue;
    pair_open(&pair);
    bool objected = cases[i].run(&pair);
    pair_close(&pair);
    print_facts();
    if (objected != options.healthy) return 0;
    fprintf(stderr, "verbs: the device %s\n", objected ? "objected" : "did not object");
    return 1;
  }
  usage();
}
