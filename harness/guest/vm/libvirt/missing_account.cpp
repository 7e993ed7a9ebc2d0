// SPDX-License-Identifier: GPL-2.0-or-later
// This file replaces the C library's getpwnam_r() and getgrnam_r() in this process.
//
// As root, libvirt's QEMU driver refuses to open unless its packaged account exists, and only the
// system daemon's package creates that account. virQEMUDriverConfigNew() looks the account up
// before qemu.conf is read, so no setting helps. If the account is missing, these functions answer
// with root's entry. Every other look-up gets the C library's answer.
#include <dlfcn.h>
#include <grp.h>
#include <pwd.h>

#include <string_view>

namespace {

template <typename Entry, typename ById>
int look_up(const char* function, ById by_id, const char* name, Entry* entry, char* buffer,
            size_t size, Entry** result) {
  using ByName = int (*)(const char*, Entry*, char*, size_t, Entry**);
  const int error =
      reinterpret_cast<ByName>(dlsym(RTLD_NEXT, function))(name, entry, buffer, size, result);
  const bool is_libvirts =
      name == std::string_view("libvirt-qemu") || name == std::string_view("qemu");
  return *result == nullptr && is_libvirts ? by_id(0, entry, buffer, size, result) : error;
}

}  // namespace

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name)
extern "C" int getpwnam_r(const char* name, passwd* entry, char* buffer, size_t size,
                          passwd** result) {
  return look_up("getpwnam_r", getpwuid_r, name, entry, buffer, size, result);
}

extern "C" int getgrnam_r(const char* name, group* entry, char* buffer, size_t size,
                          group** result) {
  return look_up("getgrnam_r", getgrgid_r, name, entry, buffer, size, result);
}
// NOLINTEND(readability-inconsistent-declaration-parameter-name)
