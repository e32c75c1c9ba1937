// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#include "base/child.h"

#include <fcntl.h>
#include <sys/resource.h>
#include <sys/signalfd.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>

#include "base/error.h"

namespace rdmatrace {
namespace {

const rlimit& first_file_limit() {
  static const rlimit limit = [] {
    rlimit now{};
    getrlimit(RLIMIT_NOFILE, &now);
    return now;
  }();
  return limit;
}

}  // namespace

void allow_many_open_files() {
  const rlimit most{first_file_limit().rlim_max, first_file_limit().rlim_max};
  setrlimit(RLIMIT_NOFILE, &most);
}

Signals::Signals() {
  sigset_t taken;
  sigemptyset(&taken);
  // Blocking SIGPIPE and SIGXFSZ turns them into write errors, without changing their disposition.
  for (const int number : {SIGINT, SIGTERM, SIGHUP, SIGQUIT, SIGUSR1, SIGCHLD, SIGPIPE, SIGXFSZ}) {
    struct sigaction action {};
    sigaction(number, nullptr, &action);
    // Under nohup the recording must outlive the terminal.
    if (number != SIGHUP || action.sa_handler != SIG_IGN) sigaddset(&taken, number);
  }
  // If SIGCHLD were ignored, the command's status would be lost.
  std::signal(SIGCHLD, SIG_DFL);
  pthread_sigmask(SIG_BLOCK, &taken, &original_);
  sigdelset(&taken, SIGPIPE);
  sigdelset(&taken, SIGXFSZ);
  fd_ = Fd(signalfd(-1, &taken, SFD_CLOEXEC | SFD_NONBLOCK));
}

std::optional<Signals::Received> Signals::next() {
  signalfd_siginfo info{};
  if (read(fd_.get(), &info, sizeof(info)) != sizeof(info)) return std::nullopt;
  return Received{static_cast<int>(info.ssi_signo), info.ssi_code == SI_KERNEL};
}

// Not posix_spawnp: unlike a shell, it will not run a script that has no #! line.
Child::Child(const std::vector<std::string>& command, const Signals& signals,
             bool stdout_to_stderr) {
  std::vector<char*> argv;
  argv.reserve(command.size() + 1);
  for (const std::string& word : command) argv.push_back(const_cast<char*>(word.c_str()));
  argv.push_back(nullptr);

  const rlimit& file_limit = first_file_limit();
  std::array<int, 2> ends{};
  if (pipe2(ends.data(), O_CLOEXEC) != 0 || (pid_ = fork()) < 0) {
    throw Error("cannot start the command: " + error_text(errno), shortage_hint(errno));
  }
  if (pid_ == 0) {
    if (stdout_to_stderr) dup2(STDERR_FILENO, STDOUT_FILENO);
    pthread_sigmask(SIG_SETMASK, &signals.original_mask(), nullptr);
    setrlimit(RLIMIT_NOFILE, &file_limit);
    execvp(argv[0], argv.data());
    const int error = errno;
    write_all(ends[1], {reinterpret_cast<const char*>(&error), sizeof(error)});
    _exit(error == ENOENT ? 127 : 126);
  }
  const Fd report(ends[0]);
  close(ends[1]);
  if (read(report.get(), &start_error_, sizeof(start_error_)) <= 0) start_error_ = 0;
}

std::optional<int> Child::status() {
  int raw = 0;
  if (!status_ && waitpid(pid_, &raw, WNOHANG) == pid_) {
    status_ = WIFSIGNALED(raw) ? 128 + WTERMSIG(raw) : WEXITSTATUS(raw);
  }
  return status_;
}

void Child::signal(int number) const {
  if (!status_) kill(pid_, number);
}

}  // namespace rdmatrace
