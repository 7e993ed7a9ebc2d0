// SPDX-License-Identifier: GPL-2.0-or-later
// These tests run ci/fleet against real instances of sshd on the loopback interface.
#include <netinet/in.h>
#include <sys/socket.h>

#include <list>

#include "ci/selftest/system/driver.hpp"
#include "harness/base/cache.hpp"
#include "harness/lab/debian/debian.hpp"

namespace vpmu {
namespace {

// This socket binds a port without listening on it, so that the kernel gives the port to no other
// program.
struct ReservedPort {
  ReservedPort() {
    const int yes = 1;
    setsockopt(socket.get(), SOL_SOCKET, SO_REUSEADDR, &yes, sizeof(yes));
    socklen_t size = sizeof(address);
    checked(bind(socket.get(), as_generic(), size), "bind");
    checked(getsockname(socket.get(), as_generic(), &size), "getsockname");
  }

  sockaddr* as_generic() { return reinterpret_cast<sockaddr*>(&address); }
  bool answers() {
    const UniqueFd client(::socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0));
    return connect(checked(client.get(), "socket"), as_generic(), sizeof(address)) == 0;
  }

  UniqueFd socket{::socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0)};
  sockaddr_in address{AF_INET, 0, {htonl(INADDR_LOOPBACK)}, {}};
};

class Fleet : public testing::Test {
 protected:
  Fleet() { output_of({{"ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-f", key_}}); }

  void add_host(const std::string& name, bool reachable) {
    ReservedPort& port = ports_.emplace_back();
    const unsigned number = ntohs(port.address.sin_port);
    client_settings_ += fmt::format(
        "Host {}\nHostName 127.0.0.1\nPort {}\nIdentityFile {}\nIdentitiesOnly yes\n"
        "StrictHostKeyChecking no\nUserKnownHostsFile /dev/null\n",
        name, number, key_.string());
    if (!reachable) return;
    const fs::path settings = file_holding(fmt::format(
        "ListenAddress 127.0.0.1:{0}\nHostKey {1}\nAuthorizedKeysFile {1}.pub\nStrictModes no\n"
        "PidFile none\nPasswordAuthentication no\nKbdInteractiveAuthentication no\n",
        number, key_.string()));
    const fs::path sshd = lab::unpacked_packages({"openssh-server"}) / "usr/sbin/sshd";
    servers_.emplace_back(
        Command{{source_file("ci/selftest/system/scripts/sshd-on-loopback"), sshd, settings}},
        STDERR_FILENO);
    ASSERT_TRUE(wait_until([&] { return port.answers(); }, after(30s)));
  }

  // The argument `ssh` is a shell script that ci/fleet calls in place of ssh. The script gets the
  // real command as "$@".
  Outcome run_fleet(const std::string& hosts, const Words& arguments,
                    const std::string& ssh = R"(exec "$@")") {
    const std::string run = fmt::format("FLEET_RUN=VPMUCHECK_CACHE={} {} run",
                                        cache_folder().string(), built("vpmucheck").string());
    return invoke(Words{"env",
                        fmt::format("FLEET_SSH=sh {} ssh -F {}", file_holding(ssh).string(),
                                    file_holding(client_settings_).string()),
                        run, source_file("ci/fleet"), file_holding(hosts), out} +
                  arguments);
  }

  fs::path out = make_scratch_folder("fleet");

 private:
  fs::path key_ = make_scratch_folder("key") / "key";
  std::string client_settings_;
  std::list<ReservedPort> ports_;
  std::list<Child> servers_;
};

TEST_F(Fleet, AnUnreachableHostIsNotRunAndCostsNoOtherItsResults) {
  add_host("one", true);
  add_host("down", false);
  add_host("two", true);
  const Outcome run = run_fleet("\xef\xbb\xbfone\r\n\r\n# a rack\r\ndown\r\ntwo # last",
                                {"--target", "model-amd", "--filter", "NewVcpu.*"});
  EXPECT_THAT(run, Exited(1));
  EXPECT_THAT(run.output, AllOf(HasSubstr("one: exit status 0"), HasSubstr("two: exit status 0"),
                                HasSubstr("down: not run")));
  EXPECT_GT(load_results(out / "one").count(Status::pass), 0);
  EXPECT_GT(load_results(out / "two").count(Status::pass), 0);
  EXPECT_THAT(read_file(out / "report.html"),
              AllOf(HasSubstr(R"("verdict":"not run")"), HasSubstr(R"(["down"])")));
}

TEST_F(Fleet, ARunThatPassesWhileTheNetworkIsDownHasPassed) {
  add_host("one", true);
  const std::string drops_once = R"("$@"; status=$?
    case $* in *--out*) mkdir "$0.dropped" 2>/dev/null && exit 255; esac; exit $status)";
  const Outcome run =
      run_fleet("one", {"--target", "model-amd", "--filter", "Counting.Branches"}, drops_once);
  EXPECT_THAT(run, Exited(0));
  EXPECT_EQ(load_results(out / "one").count(Status::pass), 1);
}

TEST_F(Fleet, ResultsThatCannotBeCopiedStayOnTheHost) {
  add_host("one", true);
  const Outcome run = run_fleet("one", {"--target", "model-amd", "--filter", "Counting.Branches"},
                                R"(case $* in *"tar -c"*) exit 255; esac; exec "$@")");
  EXPECT_THAT(run, Exited(1));
  const std::string line = last_lines(read_file(out / "one.log"), 1);
  ASSERT_THAT(line, HasSubstr("stay in one:/var/tmp/vpmucheck-fleet."));
  const fs::path kept = line.substr(line.rfind(':') + 1);
  EXPECT_EQ(load_results(kept).count(Status::pass), 1);
  fs::remove_all(kept.parent_path());
}

}  // namespace
}  // namespace vpmu
