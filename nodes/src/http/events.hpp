#pragma once

#include <functional>
#include <optional>
#include <stepgraph/time.hpp>
#include <string>

namespace stepgraph::detail {

struct ServerEvent {
  std::string type{};
  std::string data{};
};

/// Splits a stream of server-sent events, however it is cut into pieces.
class EventParser {
 public:
  /// Calls `receive` with each event that `piece` completes. Returns false as soon as that does.
  bool feed(std::string_view piece, const std::function<bool(const ServerEvent&)>& receive);

  [[nodiscard]] const std::string& last_id() const { return last_id_; }
  /// How long the server asked clients to wait before they reconnect.
  [[nodiscard]] std::optional<Duration> retry() const { return retry_; }
  /// A parser for the stream's next connection. It keeps the last id and the retry time, and drops any half event.
  [[nodiscard]] EventParser resumed() const;

 private:
  void take_field(std::string_view line);

  std::string line_;
  ServerEvent event_;
  std::string id_;
  std::string last_id_;
  std::optional<Duration> retry_;
  bool after_return_ = false;
  bool first_line_ = true;
};

}  // namespace stepgraph::detail
