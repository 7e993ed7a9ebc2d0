// SPDX-License-Identifier: GPL-2.0-or-later
#include "harness/guest/agent/messages.hpp"

#include "harness/base/bytes.hpp"

namespace vpmu {

void send_message(Vm& vm, protocol::Kind kind, unsigned vcpu, const std::string& body) {
  const protocol::Header header{protocol::magic, kind, vcpu,
                                static_cast<std::uint32_t>(body.size())};
  vm.send(bytes_of(header) + body);
}

AgentMessage receive_message(Vm& vm, Seconds timeout) {
  const auto header = first_in<protocol::Header>(vm.receive(sizeof(protocol::Header), timeout));
  if (header.magic != protocol::magic || header.size > protocol::area_size) {
    throw vm.died(CauseOfDeath::garbled_reply, "garbled reply: not a message of the agent's");
  }
  return {header, vm.receive(header.size, timeout)};
}

VmDied booted_again(const Vm& vm) {
  return vm.died(CauseOfDeath::triple_fault, "triple fault: the guest reset and booted again");
}

}  // namespace vpmu
