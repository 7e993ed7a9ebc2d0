// SPDX-License-Identifier: GPL-2.0-or-later
// A connection to libvirt's QEMU driver.
#pragma once

#include <future>
#include <list>
#include <memory>
#include <mutex>
#include <string>
#include <vector>

#include "harness/base/process.hpp"
#include "harness/base/version.hpp"
#include "harness/guest/vm/libvirt/libvirt.hpp"

namespace vpmu::libvirt {

// libvirt takes some settings only from the environment, and setenv() is unsafe beside other
// threads. So call this once, before any thread starts. `uri` is the one that will be opened.
void set_environment(const std::optional<std::string>& uri = std::nullopt);

// libvirtd, or the daemon for QEMU alone that Fedora and RHEL install. Throws SetupError if neither
// is there.
fs::path find_daemon();

// libvirt reads its map of CPU models once in a process, when it first needs it.
void load_cpu_map();

class Connection {
 public:
  // The driver inside this process: no daemon and no configuration. libvirt allows a
  // process one of these, so there is one, and it stays open.
  static std::shared_ptr<Connection> embedded();

  // The libvirt at `uri`, or without one, the embedded driver.
  static std::shared_ptr<Connection> open(const std::optional<std::string>& uri);

  // A daemon of our own, which ends with the connection. Migration needs two, as
  // libvirt cannot migrate into an embedded driver.
  static std::shared_ptr<Connection> private_daemon();

  ~Connection();
  Connection(const Connection&) = delete;
  Connection& operator=(const Connection&) = delete;

  [[nodiscard]] virConnectPtr get() const { return handle_.get(); }

  // Whether domains outlive this process unless libvirt is told otherwise.
  [[nodiscard]] bool is_foreign() const { return capabilities_folder_.empty(); }

  // What QEMU itself printed, where that is ours to read.
  [[nodiscard]] std::optional<std::string> qemu_log(const std::string& domain_name) const;

  [[nodiscard]] Version libvirt_version() const;
  [[nodiscard]] std::vector<std::string> cpu_models() const;

  // Has libvirt learn now what it must know of a QEMU. A failure shows when a domain starts.
  void probe(const fs::path& qemu);

  // Keeps what libvirt found out about QEMU for the next run, which then starts seconds sooner.
  void remember_capabilities();

  // libvirt sleeps 200 ms for each domain that it destroys; nobody needs to wait for that.
  void destroy_in_background(std::shared_ptr<virDomain> domain);

 private:
  Connection(const std::string& uri, fs::path capabilities_folder, fs::path log_folder,
             std::unique_ptr<Child> daemon);

  fs::path capabilities_folder_;
  fs::path log_folder_;
  bool capabilities_remembered_ = false;
  std::unique_ptr<Child> daemon_;
  Handle<virConnect, virConnectClose> handle_;
  std::mutex mutex_;  // for what changes after construction
  std::list<std::future<void>> destructions_;
};

}  // namespace vpmu::libvirt
