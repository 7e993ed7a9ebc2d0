// SPDX-License-Identifier: GPL-2.0-or-later
#include <pugixml.hpp>

#include "harness/base/testing/support.hpp"
#include "harness/guest/vm/libvirt/domain_spec.hpp"
#include "harness/guest/vm/libvirt/qemu_log.hpp"

namespace vpmu::libvirt {
namespace {

std::string in_xml(const DomainSpec& spec, const char* xpath) {
  pugi::xml_document document;
  document.load_string(domain_xml(spec, {"name", "/console", "/socket"}, true).c_str());
  return pugi::xpath_query(xpath).evaluate_string(document);
}

TEST(DomainXml, TextStaysText) {
  const std::string awkward = R"(/a b/<x y="1">&'</x>)";
  EXPECT_EQ(in_xml({.vm = {.kernel = awkward}}, "/domain/os/kernel"), awkward);
  EXPECT_EQ(in_xml({.qemu_arguments = {awkward}}, "//@value"), awkward);
}

TEST(DomainXml, CarriesTheCpuAndItsPmu) {
  EXPECT_EQ(in_xml({}, "/domain/cpu/@mode"), "host-passthrough");
  EXPECT_EQ(in_xml({.vm = {.cpu_model = "EPYC"}}, "/domain/cpu[@mode='custom']/model"), "EPYC");
  EXPECT_EQ(in_xml({}, "//pmu/@state"), "on");
  EXPECT_EQ(in_xml({.vm = {.pmu = false}}, "//pmu/@state"), "off");
}

TEST(QemuLog, LosesTheHostAndTheEnvironmentOfEachStart) {
  const std::string heading = "2026-01-01 00:00:00.000+0000: starting up libvirt version: 9.0.0";
  const std::string environment = ", hostname: db1\nUSER=kim \\\nPATH='/a\nb' \\\n";
  const std::string rest = "'/my qemu' \\\n-msg timestamp=on\nEAX=00000000 EBX=00000001\n";
  EXPECT_EQ(
      without_host_and_environment(heading + environment + rest + heading + environment + rest),
      heading + '\n' + rest + heading + '\n' + rest);
}

}  // namespace
}  // namespace vpmu::libvirt
