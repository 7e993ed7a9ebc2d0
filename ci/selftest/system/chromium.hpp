// SPDX-License-Identifier: GPL-2.0-or-later
// This class drives a headless Chromium with one tab, through the DevTools protocol on a pipe.
#pragma once

#include <sys/socket.h>

#include <array>

#include "harness/base/errors.hpp"
#include "harness/base/json_value.hpp"
#include "harness/base/process.hpp"
#include "harness/base/supervisor.hpp"

namespace vpmu {

class Chromium {
 public:
  // The protocol identifies a key by its name and by its Windows key code.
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
    const JsonValue tab = call("Target.createTarget", {{"url", "about:blank"}});
    call("Browser.grantPermissions",
         {{"permissions", std::array{"clipboardReadWrite", "clipboardSanitizedWrite"}}});
    session_ =
        call("Target.attachToTarget",
             {{"targetId", tab.view().at("result").at("targetId").as_string()}, {"flatten", true}})
            .view()
            .at("result")
            .at("sessionId")
            .as_string();
    call("Emulation.setFocusEmulationEnabled", {{"enabled", true}});
    call("Page.enable");
    call("Runtime.enable");
  }

  Chromium(const Chromium&) = delete;
  Chromium& operator=(const Chromium&) = delete;

  // Chromium and its helper processes exit when the pipe closes. It is killed only if it stays.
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

  // Loads the page again even if only the fragment differs, and waits until it has been drawn.
  void open(const fs::path& page, const std::string& fragment = "") {
    for (const std::string& address :
         {std::string("about:blank"), "file://" + page.string() + fragment}) {
      loaded_ = false;
      call("Page.navigate", {{"url", address}});
      while (!loaded_) receive();
    }
    settle();
  }

  // Returns the value of a JavaScript expression. If that is a promise, this waits for its result.
  template <typename T>
  T evaluate(const std::string& expression) {
    return run(expression).view().at("result").at("result").at("value").as<T>();
  }

  // Runs a script that acts on the page, and lets the page react.
  void act(const std::string& script) {
    run(script);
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

  // Presses the browser's Back button, and waits for the navigation to end.
  void go_back() {
    const JsonValue reply = call("Page.getNavigationHistory");
    const JsonView history = reply.view().at("result");
    const JsonView earlier =
        history.at("entries").items().at(history.at("currentIndex").as_integer() - 1);
    moved_ = false;
    call("Page.navigateToHistoryEntry", {{"entryId", earlier.at("id").as_integer()}});
    while (!moved_) receive();
    settle();
  }

  // Returns the exceptions that the page's scripts have left uncaught since the last call.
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

  // Waits for the task after the next frame. Queued events, such as hashchange, run before it.
  void settle() {
    run("new Promise((done) => setTimeout(() => requestAnimationFrame(() => setTimeout(done))))");
  }

  // Runs JavaScript, and waits for its promise if it gives one. Throws if the script does.
  JsonValue run(const std::string& script) {
    JsonValue reply = call("Runtime.evaluate", {{"expression", script},
                                                {"returnByValue", true},
                                                {"awaitPromise", true},
                                                {"userGesture", true}});
    if (reply.view().at("result").find("exceptionDetails"))
      throw std::runtime_error(script + ": " + reply.view().at("result").at("result").text());
    return reply;
  }

  // Sends a request, and returns the whole reply.
  JsonValue call(const char* method, std::initializer_list<JsonMember> parameters = {}) {
    JsonValue request = JsonValue::object(
        {{"id", ++requests_}, {"method", method}, {"params", JsonValue::object(parameters)}});
    if (!session_.empty()) request.set("sessionId", session_);
    write_all(pipe_.get(), request.text() + '\0');
    for (;;) {
      JsonValue message = receive();
      const std::optional<JsonView> id = message.view().find("id");
      if (!id || id->as_integer() != requests_) continue;
      if (message.view().find("error")) throw std::runtime_error(method + (": " + message.text()));
      return message;
    }
  }

  JsonValue receive() {
    const Deadline deadline = after(2min);
    while (unread_.find('\0') == std::string::npos) {
      if (!wait_readable(pipe_.get(), deadline)) throw Timeout("Chromium does not answer");
      std::array<char, 1 << 16> block;
      const ssize_t size = read(pipe_.get(), block.data(), block.size());
      if (size <= 0) throw SetupError("Chromium has ended, or is not installed");
      unread_.append(block.data(), static_cast<std::size_t>(size));
    }
    const std::size_t end = unread_.find('\0');
    JsonValue message = JsonValue::parse(unread_.substr(0, end));
    unread_.erase(0, end + 1);

    const std::optional<JsonView> method = message.view().find("method");
    const std::string event = method ? method->as_string() : "";
    loaded_ |= event == "Page.loadEventFired";
    moved_ |= event == "Page.navigatedWithinDocument" || event == "Page.frameNavigated";
    if (event == "Runtime.exceptionThrown")
      exceptions_.push_back(message.view().at("params").text());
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
