// SPDX-License-Identifier: GPL-2.0-or-later
// These tests check that each relative link in the project's Markdown files leads somewhere.
#include <cctype>

#include "ci/selftest/system/driver.hpp"

namespace vpmu {
namespace {

// Returns each piece of the text that lies between `opening` and the next `closing`.
Words pieces_between(const std::string& text, std::string_view opening, char closing) {
  Words pieces;
  for (std::size_t at = 0; (at = text.find(opening, at)) != std::string::npos;) {
    at += opening.size();
    pieces.push_back(text.substr(at, text.find(closing, at) - at));
  }
  return pieces;
}

// GitHub makes a heading's anchor from its letters, digits, hyphens and underscores.
std::string anchor_of_heading(const std::string& heading) {
  std::string anchor;
  for (const char letter : heading.substr(heading.find(' ') + 1)) {
    const auto byte = static_cast<unsigned char>(letter);
    if (letter == ' ') anchor += '-';
    if (std::isalnum(byte) != 0 || letter == '-' || letter == '_')
      anchor += static_cast<char>(std::tolower(byte));
  }
  return anchor;
}

std::set<std::string> anchors_in(const fs::path& page) {
  const std::string text = '\n' + read_file(page);
  std::set<std::string> anchors;
  for (const std::string& heading : pieces_between(text, "\n#", '\n'))
    anchors.insert(anchor_of_heading(heading));
  for (const std::string& id : pieces_between(text, "<a id=\"", '"')) anchors.insert(id);
  return anchors;
}

Words broken_links_in(const fs::path& page) {
  const std::set<std::string> own_anchors = anchors_in(page);
  Words broken;
  for (const std::string& link : pieces_between(read_file(page), "](", ')')) {
    if (link.find("://") != std::string::npos) continue;
    const std::size_t hash = link.find('#');
    const fs::path target = page.parent_path() / link.substr(0, hash);
    const std::string anchor = link.substr(hash + 1);
    const bool resolves = hash == 0 ? own_anchors.contains(anchor)
                          : hash == std::string::npos
                              ? fs::exists(target)
                              : fs::is_regular_file(target) && anchors_in(target).contains(anchor);
    if (!resolves) broken.push_back(link);
  }
  return broken;
}

TEST(Links, AMissingFileOrHeadingIsNoticed) {
  const fs::path page = file_holding(
      "# The `top`, again\n[a](#the-top-again) [b](other.md#far-away) [c](other.md)\n"
      "[d](https://example.org/) [e](#bottom) [f](other.md#near) [g](gone.md) [h](gone.md#top)\n",
      "page.md");
  write_file(page.parent_path() / "other.md", "## Far away\n");
  EXPECT_THAT(broken_links_in(page),
              ElementsAre("#bottom", "other.md#near", "gone.md", "gone.md#top"));
}

TEST(Links, EveryRelativeLinkResolves) {
  std::vector<fs::path> pages{source_file("README.md"), source_file("CHANGELOG.md")};
  for (const char* folder :
       {"ci", "docs", "guest-payloads", "harness", "reports", "suites", "vm-images"}) {
    for (const auto& entry : fs::recursive_directory_iterator(source_file(folder))) {
      if (entry.path().extension() == ".md") pages.push_back(entry);
    }
  }
  ASSERT_GT(pages.size(), 30);
  for (const fs::path& page : pages) EXPECT_THAT(broken_links_in(page), IsEmpty()) << page;
}

}  // namespace
}  // namespace vpmu
