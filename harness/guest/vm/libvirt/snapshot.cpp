// SPDX-License-Identifier: GPL-2.0-or-later
// The members of Domain that write and load snapshots. They speak to QEMU itself, because libvirt's
// saving ends the domain, and its restoring allows one copy at a time.
#include <libvirt/libvirt-qemu.h>
#include <nlohmann/json.hpp>

#include <thread>

#include "harness/base/errors.hpp"
#include "harness/guest/vm/libvirt/domain.hpp"

namespace vpmu::libvirt {
namespace {

using nlohmann::json;

json execute(virDomainPtr domain, const char* command, const json& arguments = json::object(),
             std::vector<int> fds = {}) {
  char* text = nullptr;
  const json request{{"execute", command}, {"arguments", arguments}};
  succeed(virDomainQemuMonitorCommandWithFiles(domain, request.dump().c_str(),
                                               static_cast<unsigned>(fds.size()), fds.data(),
                                               nullptr, nullptr, &text, 0),
          fmt::format("cannot run QEMU's {}", command));
  const json reply = json::parse(take_string(text));
  if (!reply.contains("return")) throw VmmError(fmt::format("{}: {}", command, reply.dump()));
  return reply["return"];
}

}  // namespace

// Returns whether the migration to or from `fd` came to a good end.
bool Domain::transfer_state(const char* command, int fd) {
  auto status = std::make_shared<std::string>();
  call("move the machine's state", [=](virDomainPtr domain) {
    constexpr std::uint64_t no_limit = 1ULL << 40;
    execute(domain, "migrate-set-parameters", {{"max-bandwidth", no_limit}});
    execute(domain, "getfd", {{"fdname", "snapshot"}}, {fd});
    execute(domain, command, {{"uri", "fd:snapshot"}});
    // For a moment after the end, QEMU would still refuse to go on.
    while ((*status != "completed" && *status != "failed") ||
           execute(domain, "query-status").at("status") == "finish-migrate") {
      std::this_thread::sleep_for(5ms);
      *status = execute(domain, "query-migrate").value("status", "");
    }
    return 0;
  });
  return *status == "completed";
}

bool Domain::write_snapshot(int fd) {
  pause();
  const bool is_whole = transfer_state("migrate", fd);
  resume();
  return is_whole;
}

void Domain::load_snapshot(int fd) {
  if (!transfer_state("migrate-incoming", fd)) throw VmmError("QEMU refused the snapshot");
  resume();
}

}  // namespace vpmu::libvirt
