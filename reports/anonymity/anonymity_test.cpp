// SPDX-License-Identifier: GPL-2.0-or-later
#include "harness/base/testing/support.hpp"
#include "harness/results/json.hpp"
#include "reports/anonymity/command.hpp"
#include "reports/anonymity/results.hpp"
#include "reports/anonymity/text.hpp"

namespace vpmu::anonymity {
namespace {

using Rewrites = std::vector<std::pair<std::string, std::string>>;

void expect_rewrites(std::string (*rewrite)(const std::string&), const Rewrites& rewrites) {
  for (const auto& [given, expected] : rewrites) {
    EXPECT_EQ(rewrite(given), expected);
    EXPECT_EQ(rewrite(expected), expected) << "a packed report may be packed again";
  }
}

void expect_texts(const Rewrites& rewrites) {
  expect_rewrites([](const std::string& text) { return anonymous_text(text); }, rewrites);
}

TEST(AnonymousText, KeepsOnlyTheFileNameOfAUsersPath) {
  expect_texts({{"cannot read /home/kim/own/d.txt: gone", "cannot read .../d.txt: gone"},
                {"cannot write to /home/kim.", "cannot write to PATH."},
                {"/root, /scratch/kim and ~kim/x", "PATH, PATH and PATH"},
                {"/home/kim.h", "PATH"},
                {"/usr/local/site/home/kim/perf is broken", ".../perf is broken"},
                {"/usr/bin/../../srv/kim/perf", ".../perf"},
                {"'/dev/shm/kim/kvm.ko'", "'.../kvm.ko'"},
                {"/nfs/Kim Lee/My Own (old)/a.toml:3: bad", ".../a.toml:3: bad"},
                {"'/nfs/o'brien' is full", "'PATH' is full"},
                {"/u/k\xc3\xadm/a and /u/kim/b", "PATH and PATH"},
                {"../../kim/a.txt -L/home/kim/lib", ".../a.txt PATH"},
                {R"("one\n/u/kim/a.txt")", R"("one\n.../a.txt")"},
                {"<kernel>/u/kim/agent.elf</kernel>", "<kernel>.../agent.elf</kernel>"},
                {"file,path=/u/kim/log,id=/dev/null", "file,path=PATH,id=/dev/null"},
                {"WARNING: at /u/kim/linux/arch/x86/kvm/pmu.c:12 f+0x1/0x2",
                 "WARNING: at .../arch/x86/kvm/pmu.c:12 f+0x1/0x2"}});
}

TEST(AnonymousText, LeavesWhatIsTheSameOnEveryMachine) {
  for (const char* text :
       {"cannot use /dev/kvm.", "echo N > /sys/module/kvm/parameters/ignore_msrs",
        "/usr/bin/qemu-system-x86_64 -chardev path=/tmp/vpmucheck-a1B2c3/vm2/channel",
        "../target/i386/kvm/kvm.c:3183: failed", "suites/msr/counting.cpp:12", "loop(turns / 2)",
        "cpu/event=0xc0/u", "(a + b)/c // d", "<pmu state=\"on\"/>", "memcpy@plt",
        "https://lore.kernel.org/kvm/2024.1-someone@example.org/",
        "cannot connect to qemu:///system: no socket at '/var/run/libvirt/libvirt-sock'",
        "Linux 6.12.1 #1 SMP", "the host's kernel: it warned"}) {
    EXPECT_EQ(anonymous_text(text), text);
  }
}

TEST(AnonymousText, TakesUsersAndHostsOutOfTheirFields) {
  expect_texts(
      {{"Linux version 6.12.1 (kim@db1.corp) (gcc 12) #1 SMP",
        "Linux version 6.12.1 (USER@HOST) (gcc 12) #1 SMP"},
       {"Linux db1 6.12.1 #1 SMP", "Linux HOST 6.12.1 #1 SMP"},
       {"Dec 31 09:00:01 db1 kernel: Oops: 0000", "Dec 31 09:00:01 HOST kernel: Oops: 0000"},
       {"info : hostname: db1.corp\n# hostname : db1", "info : hostname: HOST\n# hostname : HOST"},
       {"quiet hostname=db1 nosmt", "quiet hostname=HOST nosmt"},
       {"error: Attempt to migrate guest to the same host db1",
        "error: Attempt to migrate guest to the same host HOST"},
       {"the run began with the hostname 'db1', and now has 'db2'",
        "the run began with the hostname HOST, and now has another"},
       {"(PATH=/opt/secret:/bin USER=kim LOGNAME='kim lee' /usr/bin/qemu-kvm)",
        "(PATH=... USER=... LOGNAME=... /usr/bin/qemu-kvm)"},
       {"with 'qemu+ssh://kim@[::1]:22/system?keyfile=/u/kim/key'.",
        "with 'qemu+ssh://HOST/system'."},
       {"https://kim:secret@example.org/a file:///u/kim/a.txt",
        "https://example.org/a file:///.../a.txt"}});
}

TEST(AnonymousText, KeepsOnlyTheCauseOfAFailedConnection) {
  expect_texts({{"cannot connect to qemu+ssh://kim@db1/system: Cannot recv data: Welcome to db1\n"
                 "kim@db1: Permission denied (publickey).: Connection reset by peer",
                 "cannot connect to qemu+ssh://HOST/system: Permission denied"},
                {"cannot connect to db1: db1 is no alias", "cannot connect to HOST"}});
}

TEST(AnonymousCommand, StillRunsFromAFolderThatHasItsFiles) {
  expect_rewrites(
      anonymous_command,
      {{"vpmucheck run --connect qemu+ssh://kim@kvm/system --target kvm",
        "vpmucheck run --connect qemu+ssh://HOST/system --target kvm"},
       {R"(vpmucheck run --tests '/nfs/o'\''brien' --module 'kim/my kvm.ko' --perf /u/kim/perf)",
        "vpmucheck run --tests ./tests --module './my kvm.ko' --perf ./perf"},
       {"vpmucheck run --kernel ../kim --append hostname=db1 --qemu /usr/bin/qemu-kvm",
        "vpmucheck run --kernel ./kernel --append hostname=HOST --qemu /usr/bin/qemu-kvm"},
       {"vpmucheck run --tests '/home/kim", "vpmucheck run --tests 'PATH"},
       {"vpmucheck run # /home/kim", "vpmucheck run # PATH"},
       {"vpmucheck run --kernel 6.12 --tests own --connect qemu:///system",
        "vpmucheck run --kernel 6.12 --tests own --connect qemu:///system"}});
}

TEST(AnonymousResults, HaveNoPrivateFieldLeft) {
  const std::string text = "see /u/kim/x on 6.12.0-db1+";
  Results run{.complete = true,
              .warnings = {text},
              .tests = {{.id = "Own.a",
                         .status = Status::fail,
                         .summary = text,
                         .messages = {text},
                         .known_issue = text,
                         .known_issue_link = "file:///u/kim/bug",
                         .evidence = {{"console.txt", text},
                                      {"qemu.log",
                                       "0: starting up libvirt version: 9.0.0, hostname: db1\n"
                                       "EDITOR=kim \\\n/u/kim/qemu-kvm \\\n-S\n"}},
                         .check_results = {{.observed = text, .expected = text}},
                         .failures = 1,
                         .command = "vpmucheck run --tests /u/kim",
                         .failed_checks = {{text, text, text, text, text, text, text}}}}};
  run.add_host({.kernel = "6.12.0-db1+",
                .kernel_build = "#1 SMP kim@db1",
                .hostname = "db1.corp",
                .components = {{"kernel", {.file = "6.12.0-db1+"}}},
                .appended = "hostname=db1",
                .tolerance = UserTolerance{.reason = text}});
  const Results anonymous = anonymous_results(run);
  EXPECT_THAT(results_to_json(anonymous), AllOf(Not(HasSubstr("kim")), Not(HasSubstr("db1"))));
  EXPECT_THAT(anonymous.warnings, ElementsAre("see PATH on 6.12.0-HOST+"));
  EXPECT_EQ(anonymous.tests[0].evidence.at("qemu.log"),
            "0: starting up libvirt version: 9.0.0\n.../qemu-kvm \\\n-S\n");
}

TEST(AnonymousResults, LoseOnlyTheNameOfAHostThatIsCalledByAPlainWord) {
  for (const char* file : {"reports/published/emulated/ice-lake-sp-7.3/results.json",
                           "ci/selftest/stored-formats/0.1/results.json"}) {
    Results run = load_results(source_file(file));
    const auto called = [&run](const char* name) {
      run.host.hostname = name;
      for (HostInfo& host : run.hosts) host.hostname = name;
      return run;
    };
    for (const char* name : {"lab", "debian", "perf", "kvm", "cloud"})
      EXPECT_TRUE(anonymous_results(called(name)) == called("")) << name << " in " << file;
  }
}

}  // namespace
}  // namespace vpmu::anonymity
