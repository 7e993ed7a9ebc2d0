// SPDX-License-Identifier: GPL-2.0-or-later
#include "reports/analysis/result_files.hpp"

#include <algorithm>
#include <condition_variable>
#include <mutex>
#include <set>
#include <thread>

#include "harness/base/errors.hpp"
#include "harness/base/parallel.hpp"
#include "harness/results/journal.hpp"
#include "harness/results/subruns.hpp"

namespace vpmu {
namespace {

class ResultFileSearch {
 public:
  void add_source(const fs::path& source) {
    if (!fs::is_directory(source)) {
      add_file(source);
      if (source.filename() == results_file_name) leave_out_later_subruns(source);
      return;
    }
    visited_.clear();
    if (!add_folder(source)) throw SetupError("{} holds no {}", source.string(), results_file_name);
  }

  ResultFiles finish() && {
    for (const auto& [file, why] : passed_over_) {
      if (seen_.contains(fs::weakly_canonical(file))) continue;
      found_.left_out.push_back(fmt::format("{}: {}", file.string(), why));
    }
    return std::move(found_);
  }

 private:
  void add_file(const fs::path& file) {
    // A shell's <(...) is a link that leads to no path.
    if (fs::is_fifo(file) || seen_.insert(fs::weakly_canonical(file)).second)
      found_.files.push_back(file);
  }

  void leave_out(const fs::path& file, const char* why) { passed_over_.emplace_back(file, why); }

  void leave_out_later_subruns(const fs::path& file) {
    if (!fs::exists(file)) return;
    for (const fs::path& below : folders_with_results_in(("." / file).parent_path())) {
      if (!may_hold_later_subrun(below)) continue;
      leave_out(file.parent_path() / below.filename() / results_file_name,
                "give the folder to read all of the run's results");
    }
  }

  // Searches the folder, following links. Returns whether it holds results.
  bool add_folder(const fs::path& folder) {
    if (!visited_.insert(fs::canonical(folder)).second) return false;
    const std::set<fs::path> entries(fs::directory_iterator(folder), fs::directory_iterator{});
    const bool has_own = entries.contains(folder / results_file_name);
    bool has_any = has_own;
    for (const fs::path& entry : entries) {
      if (entry.filename() == results_file_name) {
        add_file(entry);
      } else if (fs::is_directory(entry)) {
        has_any |= add_folder(entry);
      } else if (!fs::exists(entry)) {
        leave_out(entry, "the link leads nowhere");
      } else if (entry.extension() == ".json") {
        leave_out(entry, "in a folder, only files named results.json are read");
      } else if (entry.filename() == journal_file_name && !has_own) {
        leave_out(entry, "its run has no results.json");
      }
    }
    return has_any;
  }

  ResultFiles found_;
  std::set<fs::path> seen_;
  std::set<fs::path> visited_;
  std::vector<std::pair<fs::path, const char*>> passed_over_;
};

// Threads take turns in the order of their numbers. After one has thrown, no other gets its turn.
class Turns {
 public:
  void take(std::size_t number, const std::function<void()>& act) {
    std::unique_lock lock(mutex_);
    changed_.wait(lock, [&] { return next_ == number || stopped_; });
    if (stopped_) return;
    changed_.notify_all();  // The others wake once the lock is free, however this turn ends.
    stopped_ = true;
    act();
    stopped_ = false;
    ++next_;
  }

 private:
  std::mutex mutex_;
  std::condition_variable changed_;
  std::size_t next_ = 0;
  bool stopped_ = false;
};

}  // namespace

ResultFiles find_result_files(const std::vector<fs::path>& sources) {
  ResultFileSearch search;
  for (const fs::path& source : sources) search.add_source(source);
  return std::move(search).finish();
}

ResultFiles find_runs(const fs::path& source) {
  ResultFiles found = find_result_files({source});
  const fs::path own = source / results_file_name;
  if (!fs::exists(own)) return found;
  std::vector<fs::path> files = later_subruns_in(source, load_results(own));
  files.insert(files.begin(), own);
  for (const fs::path& file : found.files) {
    if (std::ranges::count(files, file) == 0)
      found.left_out.push_back(file.string() + ": it is another run's, or is damaged");
  }
  found.files = files;
  return found;
}

void load_in_order(const std::vector<fs::path>& files,
                   const std::function<void(const fs::path&, Results&)>& take) {
  // Parsing is most of the work. Each thread holds one run in memory, so their number is limited.
  const std::size_t threads = std::clamp(std::thread::hardware_concurrency(), 2U, 8U);
  Turns turns;
  in_parallel(files.size(), threads, [&](std::size_t index) {
    Results run;
    std::exception_ptr failure;
    try {
      run = load_results(files[index]);
    } catch (...) {
      // An error waits for its turn, so the first bad file is named.
      failure = std::current_exception();
    }
    turns.take(index, [&] {
      if (failure) std::rethrow_exception(failure);
      take(files[index], run);
    });
  });
}

}  // namespace vpmu
