// SPDX-License-Identifier: GPL-2.0-or-later
#include <pugixml.hpp>

#include "harness/testing/support.hpp"
#include "harness/vm/libvirt/domain_spec.hpp"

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

}  // namespace
}  // namespace vpmu::libvirt
