// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
// An ELF file with what the loader looks for in a .ko.
__attribute__((section(".BTF"), used)) static const char types[8] = "its BTF";

int stand_in_variable;
int stand_in_import(void);

int stand_in_function(void) { return stand_in_import(); }

struct stand_in_qp {
  long device;
  struct {
    int head, tail;
  } queue;
};

static inline __attribute__((always_inline)) int stand_in_tail(const struct stand_in_qp* qp) {
  return *(const volatile int*)&qp->queue.tail;
}

int stand_in_reader(const struct stand_in_qp* qp) { return stand_in_tail(qp) + 1; }
