// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#include "loader/kernel/expedited_rcu.h"

#include <fcntl.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <cerrno>

namespace rdmatrace {
namespace {

// False if the other end has closed instead.
bool await_byte(int channel) {
  char byte = 0;
  return TEMP_FAILURE_RETRY(read(channel, &byte, 1)) == 1;
}

// Between fork and _exit.
[[noreturn]] void keep_switch(int lifeline, int rcu_switch) {
  setsid();
  prctl(PR_SET_NAME, "rcu-switch-back");
  const int spare = fcntl(rcu_switch, F_DUPFD, 3);
  dup2(lifeline, STDIN_FILENO);
  dup2(spare, STDOUT_FILENO);
  closefrom(STDERR_FILENO);
  send(STDIN_FILENO, "", 1, MSG_NOSIGNAL);
  await_byte(STDIN_FILENO);
  _exit(pwrite(STDOUT_FILENO, "0", 1, 0) == 1 ? 0 : 1);
}

}  // namespace

ExpeditedRcu::ExpeditedRcu(const Path& path) {
  const Fd rcu_switch = open_file(path, O_WRONLY);
  std::array<int, 2> ends{};
  if (!rcu_switch || read_value(path) != "0" ||
      socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends.data()) != 0)
    return;
  lifeline_ = Fd(ends[1]);
  keeper_ = fork();
  if (keeper_ == 0) keep_switch(ends[0], rcu_switch.get());
  close(ends[0]);
  // Until the keeper has closed its copies of our descriptors, no probe can be removed.
  if (await_byte(lifeline_.get())) write_all(rcu_switch.get(), std::string_view("1"));
}

ExpeditedRcu::~ExpeditedRcu() {
  lifeline_ = Fd();
  if (keeper_ > 0) waitpid(keeper_, nullptr, 0);
}

}  // namespace rdmatrace
