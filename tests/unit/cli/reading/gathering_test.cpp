// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#include "cli/reading/gathering.h"

#include "base/json.h"
#include "tests/unit/support/archives.h"
#include "tests/unit/support/log_forms.h"
#include "tests/unit/support/logs.h"
#include "tests/unit/support/program.h"
#include "tests/unit/support/samples.h"

namespace rdmatrace::test {
namespace {

TEST(CliGathering, EachPackingGivesWhatThePlainFilesGive) {
  const std::string trace = source_file("traces/samples/kernel-oops.bin");
  const Files files{{"./r/healthy.log", log_sample("healthy.dmesg")}, {"r/t.bin", trace}};
  const std::string expected = gist_of(report_of({files[0].second, trace}));
  ASSERT_TRUE(contains(expected, "kernel-oops"));
  Strings packings{
      archive_of(files, "zip"),
      archive_of(files, "gnutar"),
      mail_with("Hi,\n", files),
      mail_with(files[0].second, {{"t.bin.xz", compressed(trace, "xz")}}),
      "From a@example.org Fri Dec 25 16:03:10 2026\n" + mail_with("", {files[0]}) +
          "\nFrom b@example.org Fri Dec 25 17:00:00 2026\n" + mail_with("", files),
      archive_of({{"m.eml", mail_with("", {{"r.tgz", archive_of(files, "pax", "gzip")}})}}, "zip")};
  for (const char* filter : {"gzip", "xz", "zstd", "bzip2"}) {
    packings.push_back(archive_of(files, "pax", filter));
    EXPECT_EQ(gist_of(report_of({compressed(files[0].second, filter), compressed(trace, filter)})),
              expected)
        << filter;
  }
  for (size_t i = 0; i < packings.size(); ++i)
    EXPECT_EQ(gist_of(report_on(packings[i])), expected) << i;
  // Not an empty tar.
  const std::string rotated = std::string(2048, 0) + kLongReset;
  EXPECT_EQ(text_on(rotated), text_on(kLongReset));
  EXPECT_EQ(text_on(gzipped(rotated)), text_on(kLongReset));
}

TEST(CliGathering, AMailThatIsCutOffGivesWhatItHasAndSaysSo) {
  const std::string inner = mail_with("", {{"log", kLongReset + std::string(500, '\n')}});
  const std::string mail =
      "Content-Type: multipart/mixed; boundary=b\n\n--b\nContent-Type: message/rfc822\n\n" + inner;
  Gathering gathering;
  gathering.add_bytes("m", mail.substr(0, mail.size() - 200));
  EXPECT_EQ(gathering.files.back().logs.at(0).lines.size(), 5U);
  EXPECT_EQ(gathering.notes.at(0).fate, FileNote::Fate::unread);
}

TEST(CliGathering, APartThatPromisesPartsAndHasNoneIsText) {
  const auto mail = [](const std::string& body) {
    return "Content-Type: multipart/mixed; boundary=a\n\n"
           "--a\nContent-Type: multipart/alternative; boundary=b\n\n" +
           body + "\n--a\n\nThanks\n--a--\n";
  };
  const std::string expected = gist_of(report_on(kLongReset));
  EXPECT_EQ(gist_of(report_on(mail(kLongReset))), expected);
  for (const char* body : {"", "x", "\n", "x\n"})
    EXPECT_EQ(gist_of(report_on(mail(body) + kLongReset)), expected) << body;
}

TEST(CliGathering, WhatFollowsAMailIsRead) {
  const std::string expected = gist_of(report_on(kLongReset));
  const std::string first = mail_with("Hi,\n", {{"notes", "none\n"}});
  EXPECT_EQ(gist_of(report_on(first + kLongReset)), expected);
  EXPECT_EQ(gist_of(report_on(first + mail_with("", {{"log.gz", gzipped(kLongReset)}}))), expected);
  // The end of an inner list is not that of the mail, however alike their names.
  Gathering gathering;
  gathering.add_bytes("m",
                      "Content-Type: multipart/mixed; boundary=b10\n\n"
                      "--b10\nContent-Type: multipart/mixed; boundary=b1\n\n--b1\n\nHi\n--b1--\n"
                      "--b10\n\n" +
                          kLongReset + "--b10--\n");
  EXPECT_EQ(gathering.files.back().logs.at(0).lines.size(), 5U);
  for (const FileNote& note : gathering.notes) EXPECT_NE(note.fate, FileNote::Fate::unread);
}

TEST(CliGathering, PastALimitItIsRefused) {
  const auto error_on = [](const std::string& bytes, UnpackLimits limits) {
    return error_of([&] { Gathering(limits).add_bytes("f", bytes); });
  };
  const std::string mebibyte(1 << 20, 'x');
  const std::string three =
      archive_of({{"a", mebibyte}, {"b", mebibyte}, {"c", mebibyte}}, "pax", "zstd");
  EXPECT_EQ(error_on(three, {.unpacked = 3 << 20, .members = 3}), "");
  EXPECT_TRUE(contains(error_on(three, {.unpacked = 2 << 20}), "more than 2 MiB to unpack"));
  EXPECT_TRUE(contains(error_on(three, {.members = 2}), "at f/c, the input has more than 2 files"));
  EXPECT_TRUE(contains(error_on(three, {.held = 1 << 20}), "more than 1 MiB to hold"));
  EXPECT_TRUE(
      contains(error_on(gzipped(mebibyte + "x"), {.file = 1 << 20}), "holds more than 1 MiB"));
  EXPECT_TRUE(contains(error_on(gzipped(mebibyte).substr(0, 99), {}), "cut off or damaged"));
  std::string nested = kLongReset;
  for (size_t layers = 1; layers <= UnpackLimits().nesting + 1; ++layers) {
    EXPECT_EQ(error_on(nested, {}), "");
    nested = layers % 2 == 0 ? mail_with("", {{"n", nested}}) : archive_of({{"n", nested}}, "zip");
  }
  EXPECT_TRUE(contains(error_on(nested, {}), "more than 6 layers"));
}

TEST_F(CliProgram, AFolderTellsWhatBecameOfEachFile) {
  const Folder results;
  const std::string trace = log_sample("panic.bin");
  const std::string console = log_sample("panic.console");
  const size_t panic = console.rfind("\n[", console.find("sysrq: Trigger"));
  results.write("a.bin", trace);
  results.write("a.bin.gz", gzipped(trace));
  results.write("b.dmesg", console);
  results.write("c.dmesg", console.substr(panic));
  results.write("d.png", "\x89PNG");
  results.write("e.txt", "status\tfail\n");
  results.write("f.xz", compressed(console, "xz").substr(0, 200));
  std::filesystem::create_symlink(faulty_, results.path() / "g");
  EXPECT_EQ(run({"analyze", "--json", results.path().string() + "/"}), 1);
  const Json report = Json::parse(out_);
  std::map<std::string, std::string> fates;
  for (const Json& file : report["files"])
    fates[Path(file["file"].get<std::string>()).filename()] = file["status"];
  EXPECT_EQ(fates, (std::map<std::string, std::string>{{"a.bin", "read"},
                                                       {"a.bin.gz", "repeated"},
                                                       {"b.dmesg", "read"},
                                                       {"c.dmesg", "repeated"},
                                                       {"d.png", "skipped"},
                                                       {"e.txt", "skipped"},
                                                       {"f.xz", "unread"},
                                                       {"g", "skipped"}}));
  EXPECT_EQ(report["traces"].size(), 1U);
  EXPECT_EQ(report["findings"].size(), 3U);
  for (const char* part :
       {"read 2 files", "it is a picture", "NOT READ, 1 file: is cut off", "/f.xz\n"})
    EXPECT_TRUE(contains(err_, part)) << err_;
}

TEST_F(CliProgram, NoFindingIsNoSuccessWhileAFileIsUnread) {
  const std::string healthy = read_file(healthy_).value();
  EXPECT_EQ(run({"analyze", folder_.write("a.tar", archive_of({{"t.bin", healthy}, {"n", "x"}}))}),
            0);
  for (const std::string& lost : {std::string("Rar!\x1a"), read_file(faulty_)->substr(0, 60)}) {
    EXPECT_EQ(
        run({"analyze", folder_.write("a.tar", archive_of({{"t.bin", healthy}, {"n", lost}}))}), 2);
    EXPECT_TRUE(contains(out_, "0 findings") && contains(err_, "a.tar/n could not be read"))
        << err_;
  }
}

TEST_F(CliProgram, JoinedTracesAreSeveral) {
  const std::string bytes = *read_file(healthy_) + *read_file(cut_) + *read_file(faulty_);
  const std::string joined = folder_.write("joined", bytes);
  for (const std::string& file :
       {joined, folder_.write("packed", gzipped(bytes)), std::string("-")}) {
    EXPECT_EQ(run({"analyze", "--json", file}, joined), 1);
    const Json report = Json::parse(out_);
    ASSERT_EQ(report["traces"].size(), 3U) << file;
    EXPECT_TRUE(report["traces"][2]["file"].get<std::string>().ends_with(" (trace 3)"));
    EXPECT_TRUE(report["traces"][2]["complete"] == true &&
                report["traces"][1]["complete"] == false);
    EXPECT_EQ(report["findings"].size(), 2U);
    EXPECT_EQ(run({"dump", file}, joined), 0);
    EXPECT_NE(out_.find("BUG: made up"), out_.rfind("BUG: made up")) << file;
  }
}

TEST_F(CliProgram, AMemberDoesNotNameAnOutput) {
  const Folder out;
  const std::string tar =
      folder_.write("a.tar", archive_of({{"../.profile", *read_file(faulty_)}}));
  EXPECT_EQ(run({"export", tar, "-o", out.path()}), 0);
  EXPECT_EQ(list_directory(out.path()), std::vector{out.path() / "trace-1.bin"});
}

}  // namespace
}  // namespace rdmatrace::test
