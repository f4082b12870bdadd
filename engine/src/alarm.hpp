#pragma once

#include <chrono>
#include <optional>
#include <stepgraph/time.hpp>

namespace stepgraph::detail {

/// A stop token that follows `outer`, and also stops by itself after `limit`.
class Alarm {
 public:
  using Key = std::pair<std::chrono::steady_clock::time_point, const Alarm*>;

  Alarm(const std::stop_token& outer, std::chrono::microseconds limit);
  Alarm(const Alarm&) = delete;
  Alarm& operator=(const Alarm&) = delete;
  ~Alarm();

  [[nodiscard]] std::stop_token token() const { return source_.get_token(); }

 private:
  struct Forward {
    std::stop_source source;
    void operator()() { source.request_stop(); }
  };

  std::stop_source source_;
  std::stop_callback<Forward> forward_;
  Key key_;
};

}  // namespace stepgraph::detail
