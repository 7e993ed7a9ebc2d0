// SPDX-License-Identifier: GPL-2.0-or-later
#include "harness/lab/kbuild/patches.hpp"

#include <fnmatch.h>

#include "harness/base/errors.hpp"
#include "harness/base/progress.hpp"
#include "harness/base/supervisor.hpp"
#include "harness/base/text.hpp"
#include "harness/lab/kbuild/git.hpp"

namespace vpmu::kbuild {
namespace {

constexpr std::uintmax_t max_patch_bytes = 64 << 20;

struct Mail {
  Patch patch;
  bool has_diff;
};

// An editor may have added a byte order mark, or dropped the last newline. git takes neither.
std::string text_of_patch_file(const fs::path& file) {
  require_file(file, "patch");
  if (fs::file_size(file) > max_patch_bytes) {
    throw SetupError("{} is larger than {} MiB, the limit for a patch", file.string(),
                     max_patch_bytes >> 20);
  }
  std::string text = read_file(file);
  constexpr std::string_view byte_order_mark = "\xef\xbb\xbf";
  if (text.starts_with(byte_order_mark)) text.erase(0, byte_order_mark.size());
  if (!text.ends_with('\n')) text += '\n';
  // git would apply a diff that it found in a web page, without decoding &lt; and &amp;.
  if (const auto start = text.find_first_not_of(" \t\r\n");
      start < text.size() && text[start] == '<')
    throw SetupError("{} is a web page, and not a patch; fetch the raw mail", file.string());
  return text;
}

std::string subject_in(const std::string& output_of_mailinfo) {
  constexpr std::string_view label = "Subject: ";
  for (const std::string& line : split(output_of_mailinfo, '\n')) {
    if (line.starts_with(label)) return on_one_line(line.substr(label.size()));
  }
  return "";
}

bool is_cover_letter_or_reply(const std::string& subject) {
  return fnmatch("@(Re:*|*[[ ]+(0)/[0-9]*])*", subject.c_str(), FNM_EXTMATCH | FNM_CASEFOLD) == 0;
}

Mail decode_mail(const Git& git, const fs::path& mail, const fs::path& users_file) {
  const fs::path diff = mail.string() + ".diff";
  const Outcome headers = git.attempt({"mailinfo", "-k", "message", diff}, mail);
  if (headers.status != 0) {
    throw SetupError("git cannot read the mail in {}: {}", users_file.string(),
                     headers.last_line());
  }
  const std::string subject = subject_in(headers.output);
  const std::string title = subject.empty()
                                ? users_file.string()
                                : fmt::format("'{}' in {}", subject, users_file.string());
  if (git.attempt({"apply", "--numstat", diff}).status == 0) return {{title, diff}, true};

  const Outcome parsed = git.attempt({"apply", "--numstat", "--allow-empty", diff});
  if (parsed.status != 0) throw SetupError("{} is damaged: {}", title, parsed.last_line());
  if (is_cover_letter_or_reply(subject)) return {{title, diff}, false};
  if (!subject.empty()) throw SetupError("{} holds no diff, and is not a cover letter", title);
  throw SetupError(
      "{} is not a patch; git finds none in text that is compressed, is UTF-16 or ends "
      "its lines with a bare CR",
      title);
}

std::vector<Mail> mails_in(const fs::path& file) {
  const fs::path folder = make_scratch_folder("patch");
  // Inside a repository, `git apply` would ignore the paths outside its current folder.
  const Git git(folder, {{"GIT_CEILING_DIRECTORIES", folder.parent_path().string()}});
  const fs::path mailbox = fs::is_directory(file) ? fs::absolute(file) : folder / "mbox";
  if (!fs::is_directory(file)) write_file(mailbox, text_of_patch_file(file));

  const Outcome splitting = git.attempt({"mailsplit", "-b", "-d9", "-o.", "--", mailbox});
  std::vector<Mail> mails;
  const auto next = [&] { return folder / fmt::format("{:09}", mails.size() + 1); };
  if (splitting.status != 0 || !fs::exists(next()))
    throw SetupError("{} holds no patch and no mail", file.string());
  while (fs::exists(next())) mails.push_back(decode_mail(git, next(), file));
  return mails;
}

}  // namespace

std::vector<Patch> read_patches(const std::vector<fs::path>& files) {
  std::vector<Patch> patches;
  for (const fs::path& file : files) {
    for (const Mail& mail : mails_in(file)) {
      mail.has_diff ? patches.push_back(mail.patch) : say(mail.patch.title + " holds no change");
    }
  }
  if (patches.empty() && !files.empty()) throw SetupError("the patches change nothing");
  return patches;
}

// A stored bisect.json identifies a patch file by its text without CRs. A diff is appended only if
// it had to be decoded, because only then does the text not contain what is built.
std::string identity_of_patches(const fs::path& file) {
  std::string text = fs::is_directory(file) ? "" : text_of_patch_file(file);
  std::erase(text, '\r');
  std::string decoded;
  for (const Mail& mail : mails_in(file)) {
    const std::string diff = read_file(mail.patch.diff);
    if (mail.has_diff && text.find(diff) == std::string::npos) decoded += diff;
  }
  return text + decoded;
}

}  // namespace vpmu::kbuild
