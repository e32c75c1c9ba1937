// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#include "reports/text/mail_text.h"
#include "tests/unit/support/expect.h"
#include "tests/unit/support/log_forms.h"

namespace rdmatrace::test {
namespace {

TEST(ReportsText, WrapsAtSpacesAndBreaksOnlyWhatCannotFit) {
  const auto wrapped = [](const std::string& words) {
    MailText text;
    text.paragraph("Try: ", words, 2);
    return text.str();
  };
  const std::string word(65, 'w');
  EXPECT_EQ(wrapped(word + " a"), "Try: " + word + " a\n");
  EXPECT_EQ(wrapped(word + " ab"), "Try: " + word + "\n  ab\n");
  EXPECT_EQ(wrapped(word + "abc"), "Try: " + word + "ab\n  c\n");
  EXPECT_EQ(wrapped(""), "Try:\n");
}

}  // namespace
}  // namespace rdmatrace::test
