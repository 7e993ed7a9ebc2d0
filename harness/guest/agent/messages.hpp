// SPDX-License-Identifier: GPL-2.0-or-later
// This header is the harness's end of the protocol, and serves both agents.
#pragma once

#include "guest-payloads/protocol.hpp"
#include "harness/guest/vm/vm.hpp"

namespace vpmu {

struct AgentMessage {
  protocol::Header header;
  std::string body;
};

void send_message(Vm& vm, protocol::Kind kind, unsigned vcpu, const std::string& body);
AgentMessage receive_message(Vm& vm, Seconds timeout);

// An agent that says it is ready a second time has been reset. This function reports that as the
// guest's death.
VmDied booted_again(const Vm& vm);

}  // namespace vpmu
