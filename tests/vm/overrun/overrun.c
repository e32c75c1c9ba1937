// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
// Reads a disk into two buffers in the way that makes rxe overrun an MR page when system pages are
// larger than 4 KiB, and prints how many bytes went wrong. It overwrites the start of the disk.
// With --healthy the second buffer follows the first, so there is no jump for rxe to miss.
#include <err.h>
#include <fcntl.h>
#include <stdbool.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/uio.h>
#include <unistd.h>

enum { MR_PAGE = 4096, START = 512, FIRST = MR_PAGE - START, TOTAL = FIRST + MR_PAGE };
// Larger than any system page.
enum { AREA = 128 * 1024 };

static unsigned char* new_area(void) {
  void* area =
      mmap(NULL, AREA, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_POPULATE, -1, 0);
  if (area == MAP_FAILED) err(2, "mmap");
  return area;
}

// Compares a buffer with what it should hold, and wipes it.
static int take_wrong_bytes(const struct iovec* buffer, const unsigned char* expected) {
  const unsigned char* bytes = buffer->iov_base;
  int wrong = 0;

  for (size_t i = 0; i < buffer->iov_len; i++) wrong += bytes[i] != expected[i];
  memset(buffer->iov_base, 0, buffer->iov_len);
  return wrong;
}

int main(int argc, char** argv) {
  bool healthy = argc == 3 && !strcmp(argv[2], "--healthy");
  if (argc != 2 && !healthy) errx(2, "usage: overrun DISK [--healthy]");

  unsigned char *pattern = new_area(), *area = new_area();
  int disk = open(argv[1], O_RDWR | O_DIRECT);
  if (disk < 0) err(2, "%s", argv[1]);
  for (int i = 0; i < TOTAL; i++) pattern[i] = 1 + i % 251;
  if (pwrite(disk, pattern, 2 * MR_PAGE, 0) != 2 * MR_PAGE) err(2, "write");

  struct iovec buffers[] = {{area + START, FIRST},
                            {area + (healthy ? MR_PAGE : AREA / 2), MR_PAGE}};
  if (preadv(disk, buffers, 2, 0) != TOTAL) err(2, "read");

  int wrong =
      take_wrong_bytes(&buffers[0], pattern) + take_wrong_bytes(&buffers[1], pattern + FIRST);
  int stray = 0;
  for (int i = 0; i < AREA; i++) stray += area[i] != 0;
  printf("{\"pid\": %d, \"length\": %d, \"wrong_bytes\": %d, \"stray_bytes\": %d}\n", getpid(),
         TOTAL, wrong, stray);
  return 0;
}
