// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#include "base/text.h"

#include <arpa/inet.h>
#include <fmt/format.h>
#include <array>

#include "base/strings.h"

namespace rdmatrace {

std::string time_text(Duration time) {
  const double value = std::chrono::duration<double>(time).count();
  if (value >= 9.995) return fmt::format("{:.1f} s", value);
  if (value >= 0.9995) return fmt::format("{:.2f} s", value);
  if (value >= 0.009995) return fmt::format("{:.0f} ms", value * 1000);
  return fmt::format("{:.1f} ms", value * 1000);
}

std::string latency_text(Duration time) {
  const double micros = std::chrono::duration<double, std::micro>(time).count();
  return micros >= 999.5 ? time_text(time)
                         : fmt::format("{:.{}f} us", micros, micros < 9.95 ? 1 : 0);
}

double seconds(Duration time) {
  return static_cast<double>(std::chrono::round<std::chrono::microseconds>(time).count()) / 1e6;
}

std::string grouped(uint64_t number) {
  if (number < 1000) return std::to_string(number);
  return fmt::format("{},{:03}", grouped(number / 1000), number % 1000);
}

std::string counted(uint64_t number, std::string_view noun) {
  return fmt::format("{} {}{}", grouped(number), noun, number == 1 ? "" : "s");
}

std::string size_text(uint64_t bytes) {
  return bytes != 0 && bytes % 1024 == 0 ? fmt::format("{} KiB", bytes / 1024)
                                         : counted(bytes, "byte");
}

std::string errno_text(int result) {
  const std::string name = errno_name(result);
  return name.starts_with('E') ? fmt::format("{} ({})", name, result) : name;
}

// The numbers of the traced kernel, which the analyzing machine need not share.
std::string errno_name(int64_t result) {
  static const auto names = split(
      "- EPERM ENOENT ESRCH EINTR EIO ENXIO E2BIG ENOEXEC EBADF ECHILD EAGAIN ENOMEM EACCES "
      "EFAULT ENOTBLK EBUSY EEXIST EXDEV ENODEV ENOTDIR EISDIR EINVAL ENFILE EMFILE ENOTTY "
      "ETXTBSY EFBIG ENOSPC ESPIPE EROFS EMLINK EPIPE EDOM ERANGE EDEADLK ENAMETOOLONG "
      "ENOLCK ENOSYS ENOTEMPTY ELOOP - ENOMSG EIDRM ECHRNG EL2NSYNC EL3HLT EL3RST ELNRNG "
      "EUNATCH ENOCSI EL2HLT EBADE EBADR EXFULL ENOANO EBADRQC EBADSLT - EBFONT ENOSTR "
      "ENODATA ETIME ENOSR ENONET ENOPKG EREMOTE ENOLINK EADV ESRMNT ECOMM EPROTO EMULTIHOP "
      "EDOTDOT EBADMSG EOVERFLOW ENOTUNIQ EBADFD EREMCHG ELIBACC ELIBBAD ELIBSCN ELIBMAX "
      "ELIBEXEC EILSEQ ERESTART ESTRPIPE EUSERS ENOTSOCK EDESTADDRREQ EMSGSIZE EPROTOTYPE "
      "ENOPROTOOPT EPROTONOSUPPORT ESOCKTNOSUPPORT EOPNOTSUPP EPFNOSUPPORT EAFNOSUPPORT "
      "EADDRINUSE EADDRNOTAVAIL ENETDOWN ENETUNREACH ENETRESET ECONNABORTED ECONNRESET "
      "ENOBUFS EISCONN ENOTCONN ESHUTDOWN ETOOMANYREFS ETIMEDOUT ECONNREFUSED EHOSTDOWN "
      "EHOSTUNREACH EALREADY EINPROGRESS ESTALE EUCLEAN ENOTNAM ENAVAIL EISNAM EREMOTEIO "
      "EDQUOT ENOMEDIUM EMEDIUMTYPE ECANCELED ENOKEY EKEYEXPIRED EKEYREVOKED EKEYREJECTED",
      " ");
  const bool known = result < 0 && result > -std::ssize(names) && names[-result] != "-";
  return known ? std::string(names[-result]) : std::to_string(result);
}

std::string nth_name(std::string_view names, uint64_t first, uint64_t value) {
  const auto list = split(names, "|");
  return std::string(value >= first && value - first < list.size() ? list[value - first]
                                                                   : "unknown");
}

std::string hex(uint64_t value) { return fmt::format("{:#x}", value); }

std::string ip_text(std::span<const uint8_t, 16> address) {
  std::array<char, INET6_ADDRSTRLEN> buffer{};
  inet_ntop(AF_INET6, address.data(), buffer.data(), buffer.size());
  std::string_view text = buffer.data();
  if (text.starts_with("::ffff:") && contains(text, ".")) text.remove_prefix(7);
  return std::string(text);
}

std::string printable(std::string_view text) {
  std::string result;
  result.reserve(text.size());
  for (const char c : text) {
    if (c >= ' ' && c <= '~') {
      result += c;
    } else {
      result += fmt::format("\\x{:02x}", static_cast<uint8_t>(c));
    }
  }
  return result;
}

}  // namespace rdmatrace
