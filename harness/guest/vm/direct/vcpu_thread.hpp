// SPDX-License-Identifier: GPL-2.0-or-later
// A VcpuThread is a vCPU and the thread that runs it.
#pragma once

#include <condition_variable>
#include <functional>
#include <future>
#include <mutex>
#include <thread>

#include "harness/base/mapping.hpp"
#include "harness/host/kvm/native/kvm.hpp"

namespace vpmu::direct {

// The vCPU starts stopped. Only one thread may call the members of this class.
class VcpuThread {
 public:
  // The handler runs on the vCPU's thread, and gets KVM_RUN's errno or 0. It returns whether the
  // vCPU may go on.
  using ExitHandler = std::function<bool(kvm_run& exit, int error)>;

  VcpuThread(const kvm::System& system, const kvm::VmFd& vm, unsigned index, ExitHandler on_exit);
  VcpuThread(const VcpuThread&) = delete;
  VcpuThread& operator=(const VcpuThread&) = delete;
  ~VcpuThread();

  // Takes the vCPU out of the guest between two instructions, and calls `work` on its thread. KVM
  // ties the perf events of an ioctl to the thread that made it.
  template <typename Work>
  auto call(Work work) {
    std::packaged_task<decltype(work(fd_))()> task([&] { return work(fd_); });
    perform([&task] { task(); });
    return task.get_future().get();
  }

  void set_running(bool running);

  [[nodiscard]] pid_t thread_id() const { return thread_id_; }

 private:
  kvm_run& shared() { return *reinterpret_cast<kvm_run*>(shared_page_.bytes().data()); }
  void set_immediate_exit(bool on);
  void perform(std::function<void()> task);
  void serve();
  bool run_until_kicked();

  kvm::VcpuFd fd_;
  Mapping shared_page_;
  ExitHandler on_exit_;
  pid_t thread_id_ = 0;

  std::mutex mutex_;
  std::condition_variable changed_;
  std::function<void()> task_;
  bool running_ = false;
  bool ending_ = false;
  std::thread thread_;
};

}  // namespace vpmu::direct
