// SPDX-License-Identifier: GPL-2.0-or-later
// These functions take the fields that name a person or a machine out of messages and logs.
#pragma once

#include <string>
#include <string_view>

namespace vpmu::anonymity {

// Each field is found by its syntax or by its label: a path, a URI, USER@HOST, an environment
// variable, or a host's name where libvirt, perf or Linux prints one. No name is searched for, so
// the text stays intact on a host that is called "kvm" or "perf".
std::string anonymous_text(std::string text);

// Takes out the user, the host and the parameters. A link to the web loses only its credentials.
std::string anonymous_uri(std::string_view uri);

}  // namespace vpmu::anonymity
