// SPDX-License-Identifier: GPL-2.0-or-later
#include "guest-payloads/agent/console.hpp"

#include "guest-payloads/agent/x86.hpp"

namespace vpmu::agent {

using protocol::pvpanic_port;
using protocol::serial_port;

void print(const char* text) {
  for (; *text != '\0'; ++text) out(serial_port, *text);
}

void print(const char* label, std::uint64_t value) {
  print(label);
  print(" 0x");
  for (int shift = 60; shift >= 0; shift -= 4) {
    out(serial_port, "0123456789abcdef"[(value >> shift) & 0xf]);
  }
  print("\n");
}

void panic(const char* reason) {
  print("agent panic: ");
  print(reason);
  print("\n");
  out<std::uint8_t>(pvpanic_port, 1);
  for (;;) asm volatile("cli; hlt");
}

}  // namespace vpmu::agent
