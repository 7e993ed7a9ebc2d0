// SPDX-License-Identifier: GPL-2.0-or-later
// The harness's end of the protocol, for either agent.
#pragma once

#include "guest-payloads/protocol.hpp"
#include "harness/guest/vm/vm.hpp"

namespace vpmu {

struct Message {
  protocol::Header header;
  std::string body;
};

void send_message(Vm& vm, protocol::Kind kind, unsigned vcpu, const std::string& body);
Message receive_message(Vm& vm, Seconds timeout);

// An agent that says it is ready a second time has been reset. This reports that as its death.
VmDied booted_again(const Vm& vm);

}  // namespace vpmu
