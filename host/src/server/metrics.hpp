#pragma once

#include <memory>
#include <stepgraph/time.hpp>

namespace stepgraph::host {

/// What `/metrics` tells Prometheus. Safe to share between threads.
class Metrics {
 public:
  struct Load {
    std::size_t connections;
    std::size_t runs_here;
    std::size_t runs_queued;
    std::size_t open_requests;
  };

  Metrics();
  ~Metrics();
  Metrics(const Metrics&) = delete;
  Metrics& operator=(const Metrics&) = delete;

  void count_reply(int status);
  void count_run(const std::string& graph, std::string_view status, Duration time);
  [[nodiscard]] std::string text(Load load);

 private:
  struct Families;
  std::unique_ptr<Families> families_;
};

}  // namespace stepgraph::host
