// SPDX-License-Identifier: GPL-2.0-or-later
// A headless Chromium with one tab, driven as a user would, over the DevTools protocol on a pipe.
#pragma once

#include <sys/socket.h>

#include <array>

#include "harness/base/errors.hpp"
#include "harness/base/json.hpp"
#include "harness/base/process.hpp"
#include "harness/base/supervisor.hpp"

namespace vpmu {

class Chromium {
 public:
  using Json = nlohmann::json;

  // As the protocol wants a key: by its name, and by its Windows code.
  struct Key {
    const char* name;
    int code;
    const char* text = "";
  };

  Chromium() {
    std::array<int, 2> ends{};
    checked(socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends.data()), "socketpair");
    pipe_ = UniqueFd(ends[0]);
    process_.emplace(Command{command_line()}, UniqueFd(ends[1]).get());
    const Json tab = call("Target.createTarget", {{"url", "about:blank"}});
    call("Browser.grantPermissions",
         {{"permissions", {"clipboardReadWrite", "clipboardSanitizedWrite"}}});
    session_ = call("Target.attachToTarget",
                    {{"targetId", tab.at("targetId")}, {"flatten", true}})["sessionId"];
    call("Emulation.setFocusEmulationEnabled", {{"enabled", true}});
    call("Page.enable");
    call("Runtime.enable");
  }

  Chromium(const Chromium&) = delete;
  Chromium& operator=(const Chromium&) = delete;

  // It ends with its helpers once the pipe closes. Only if it does not is it killed.
  ~Chromium() {  // NOLINT(bugprone-exception-escape)
    pipe_ = UniqueFd();
    if (!was_interrupted()) std::ignore = process_->process().has_ended(after(10s));
  }

  void resize(unsigned width, unsigned height) {
    constexpr unsigned widest_phone = 500;
    call("Emulation.setDeviceMetricsOverride", {{"width", width},
                                                {"height", height},
                                                {"deviceScaleFactor", 1},
                                                {"mobile", width <= widest_phone}});
  }

  // Loads it anew, even if only the part after "#" differs. Returns once it has been drawn.
  void open(const fs::path& page, const std::string& fragment = "") {
    for (const std::string& address :
         {std::string("about:blank"), "file://" + page.string() + fragment}) {
      loaded_ = false;
      call("Page.navigate", {{"url", address}});
      while (!loaded_) receive();
    }
    settle();
  }

  // The value of a JavaScript expression, or of the promise that it gives.
  Json evaluate(const std::string& expression) {
    const Json reply = call("Runtime.evaluate", {{"expression", expression},
                                                 {"returnByValue", true},
                                                 {"awaitPromise", true},
                                                 {"userGesture", true}});
    if (reply.contains("exceptionDetails")) {
      throw std::runtime_error(expression + ": " + reply["result"].dump());
    }
    return reply["result"].value("value", Json());
  }

  // Runs a script that acts on the page, and lets the page react.
  void act(const std::string& script) {
    evaluate(script);
    settle();
  }

  void press(const Key& key) {
    for (const char* type : {"keyDown", "keyUp"}) {
      call("Input.dispatchKeyEvent", {{"type", type},
                                      {"key", key.name},
                                      {"windowsVirtualKeyCode", key.code},
                                      {"text", key.text}});
    }
    settle();
  }

  void type(const std::string& text) {
    call("Input.insertText", {{"text", text}});
    settle();
  }

  // Presses the browser's Back, and waits until it has arrived.
  void go_back() {
    const Json history = call("Page.getNavigationHistory");
    const Json& earlier = history.at("entries").at(history["currentIndex"].get<std::size_t>() - 1);
    moved_ = false;
    call("Page.navigateToHistoryEntry", {{"entryId", earlier.at("id")}});
    while (!moved_) receive();
    settle();
  }

  // What scripts have thrown and not caught, since the last call.
  std::vector<std::string> take_exceptions() { return std::exchange(exceptions_, {}); }

 private:
  // Chromium reads the protocol from descriptor 3, and writes it to 4.
  static std::vector<std::string> command_line() {
    const std::string home = make_scratch_folder("browser");
    std::vector<std::string> line{"sh",
                                  "-c",
                                  R"(exec env "$@" 3<&1 4>&1 >/dev/null 2>&1)",
                                  "sh",
                                  "HOME=" + home,
                                  "XDG_CONFIG_HOME=",
                                  "XDG_CACHE_HOME=",
                                  "chromium",
                                  "--headless",
                                  "--disable-gpu",
                                  "--disable-quic",
                                  "--no-first-run",
                                  "--disable-background-networking",
                                  "--disable-component-update",
                                  "--disable-sync",
                                  "--no-startup-window",
                                  "--remote-debugging-pipe",
                                  "--user-data-dir=" + home};
    if (geteuid() == 0) line.emplace_back("--no-sandbox");
    return line;
  }

  // Events that are queued, such as hashchange, come before the task that follows the next frame.
  void settle() {
    evaluate(
        "new Promise((done) => setTimeout(() => requestAnimationFrame(() => setTimeout(done))))");
  }

  Json call(const char* method, const Json& parameters = Json::object()) {
    Json request{{"id", ++requests_}, {"method", method}, {"params", parameters}};
    if (!session_.empty()) request["sessionId"] = session_;
    write_all(pipe_.get(), request.dump() + '\0');
    for (;;) {
      const Json message = receive();
      if (message.value("id", 0U) != requests_) continue;
      if (message.contains("error")) throw std::runtime_error(method + (": " + message.dump()));
      return message.at("result");
    }
  }

  Json receive() {
    const Deadline deadline = after(2min);
    while (unread_.find('\0') == std::string::npos) {
      if (!wait_readable(pipe_.get(), deadline)) throw Timeout("Chromium does not answer");
      std::array<char, 1 << 16> block;
      const ssize_t size = read(pipe_.get(), block.data(), block.size());
      if (size <= 0) throw SetupError("Chromium has ended, or is not installed");
      unread_.append(block.data(), static_cast<std::size_t>(size));
    }
    const std::size_t end = unread_.find('\0');
    Json message = Json::parse(unread_.substr(0, end));
    unread_.erase(0, end + 1);

    const std::string event = message.value("method", "");
    loaded_ |= event == "Page.loadEventFired";
    moved_ |= event == "Page.navigatedWithinDocument" || event == "Page.frameNavigated";
    if (event == "Runtime.exceptionThrown") exceptions_.push_back(message["params"].dump());
    return message;
  }

  UniqueFd pipe_;
  std::optional<Child> process_;
  std::string session_;
  std::string unread_;
  unsigned requests_ = 0;
  bool loaded_ = false;
  bool moved_ = false;
  std::vector<std::string> exceptions_;
};

}  // namespace vpmu
