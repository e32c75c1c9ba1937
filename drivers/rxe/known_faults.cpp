// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#include "drivers/rxe/known_faults.h"

#include <fmt/format.h>

#include "base/text.h"

namespace rdmatrace::rxe {

std::optional<KnownFault> known_fault(const Survey& survey) {
  if (survey.page_size <= 4096) return std::nullopt;
  const std::string pages = size_text(survey.page_size);
  if (survey.rxe_storage == RT_STORAGE_PAGE_LIST) {
    return KnownFault{
        "lost-page-offset",
        fmt::format("this rxe keeps only the page of each address (rxe_mr.page_list). With {} "
                    "pages, nvme and SRP over it use the wrong memory, and can corrupt it.",
                    pages),
        "use a kernel with 4 KiB pages, or siw"};
  }
  // Types cannot show whether this one has been mended. A recording can.
  if (survey.rxe_storage == RT_STORAGE_PAGE_INFO) {
    return KnownFault{
        "mr-page-overrun",
        fmt::format("an rxe like this one (rxe_mr.page_info) has been seen to copy past the end of "
                    "an MR page with pages over 4 KiB; here they are {}. Nothing is logged, but a "
                    "recording shows whether it happens.",
                    pages),
        "use buffers that start and end on system pages, or a kernel with 4 KiB pages"};
  }
  return std::nullopt;
}

}  // namespace rdmatrace::rxe
