// SPDX-License-Identifier: GPL-2.0-or-later
// The files of a lab host or a Linux guest, as a cpio archive.
#pragma once

#include <map>
#include <variant>

#include "harness/base/files.hpp"

namespace vpmu::lab {

// Where two entries have one place, the later wins.
class Image {
 public:
  // A file or a whole folder of this machine's.
  void add(const fs::path& source, const fs::path& place);
  void add(const fs::path& source) { add(source, source); }

  void add_text(const fs::path& place, std::string content);
  void add_link(const fs::path& place, fs::path target);
  void add_folder(const fs::path& place);

  [[nodiscard]] bool has(const fs::path& place) const { return entries_.contains(place); }

  // What must be unpacked over `base` to get this image.
  [[nodiscard]] Image without(const Image& base) const;

  // Of the files that it copies.
  [[nodiscard]] std::uintmax_t bytes() const;

  // Changes whenever the content does. It reads no file.
  [[nodiscard]] std::string stamp() const;

  // Uncompressed, since unpacking under emulation costs more than copying.
  void write(const fs::path& file) const;

 private:
  struct Folder {
    bool operator==(const Folder&) const = default;
  };
  struct Copy {
    fs::path source;
    bool operator==(const Copy&) const = default;
  };
  struct Link {
    fs::path target;
    bool operator==(const Link&) const = default;
  };
  using Entry = std::variant<Folder, Copy, Link, std::string>;

  void put(const fs::path& place, Entry entry);

  std::map<fs::path, Entry> entries_;  // so a folder comes before what is in it
};

}  // namespace vpmu::lab
