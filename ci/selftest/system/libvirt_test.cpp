// SPDX-License-Identifier: GPL-2.0-or-later
// These tests check how the program uses libvirt: through a daemon, as an ordinary user, and
// without leaving the CPUs or the cgroup of its job.
#include <sys/socket.h>
#include <sys/un.h>

#include "ci/selftest/system/driver.hpp"
#include "harness/base/repeater.hpp"
#include "harness/guest/vm/libvirt/connection.hpp"
#include "harness/host/facts/facts.hpp"
#include "harness/lab/boot/emulator.hpp"

namespace vpmu {
namespace {

TEST(Libvirt, ADaemonByItsUri) {
  const auto daemon = libvirt::Connection::private_daemon();
  const Finished run(suites_on("model-amd") +
                     Words{"--filter", "NewVcpu", "--connect",
                           libvirt::take_string(virConnectGetURI(daemon->get()))});
  EXPECT_THAT(run, Exited(0));
  EXPECT_TRUE(wait_until([&] { return virConnectNumOfDomains(daemon->get()) == 0; }, after(60s)));
}

// Over this bus, libvirt as root would have systemd-machined move QEMU out of the job's cgroup.
TEST(Libvirt, NeverCallsTheSystemBus) {
  const fs::path path = make_scratch_folder("bus") / "socket";
  sockaddr_un address{.sun_family = AF_UNIX, .sun_path = {}};
  path.string().copy(address.sun_path, sizeof(address.sun_path) - 1);
  const UniqueFd bus(
      checked(socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0), "socket"));
  checked(bind(bus.get(), reinterpret_cast<sockaddr*>(&address), sizeof(address)), "bind");
  checked(listen(bus.get(), SOMAXCONN), "listen");
  std::atomic<unsigned> calls = 0;
  Repeater hang_up([&] {
    if (wait_readable(bus.get(), after(100ms)) && UniqueFd(accept(bus.get(), nullptr, nullptr)))
      ++calls;
  });
  EXPECT_THAT(Finished(Words{"env", "DBUS_SYSTEM_BUS_ADDRESS=unix:path=" + path.string()} +
                       suites_on("model-amd") + Words{"--filter", "Counting.Branches"}),
              Exited(0));
  hang_up.stop();
  EXPECT_EQ(calls, 0);
}

TEST(Libvirt, KeepsQemuOnTheCpusOfTheRun) {
  const Words on_one_cpu{"taskset", "-c", std::to_string(host::usable_cpus().back())};
  EXPECT_THAT(Finished(on_one_cpu + misbehaving_on("model-amd", "Affinity")), Exited(0));
}

// The test runs a copy of the program, because another user may not be able to read the checkout or
// the cache.
TEST(Libvirt, AsAnOrdinaryUser) {
  const fs::path home = make_scratch_folder("home");
  const fs::path emulator = lab::emulator(std::nullopt).parent_path();
  fs::copy(emulator, home / emulator.filename());
  fs::copy(emulator.parent_path() / "manifests", home / "manifests");
  fs::copy(built("vpmucheck"), home);
  fs::copy(built("libexec"), home / "libexec", fs::copy_options::recursive);
  output_of({{"chmod", "-R", "a+rwX", home}});

  Words line{"env", "-i", "PATH=/usr/bin:/bin", "HOME=" + home.string(),
             "VPMUCHECK_CACHE=" + home.string()};
  if (geteuid() == 0) {
    line = line + Words{"setpriv", "--reuid=65534", "--regid=65534", "--clear-groups"};
  }
  const Finished run(line + Words{home / "vpmucheck", "run", "--target", "model-amd", "--filter",
                                  "NewVcpu", "--filter", "*.KeepsValues"},
                     home / "results");
  EXPECT_THAT(run, Exited(0));
  EXPECT_THAT(run.test("SaveAndRestore.KeepsValues"), Ended(Status::pass, ""));
}

}  // namespace
}  // namespace vpmu
