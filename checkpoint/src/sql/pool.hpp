#pragma once

#include <condition_variable>
#include <functional>
#include <memory>
#include <vector>

namespace stepgraph::detail {

/// A few connections, opened as they are needed.
template <class C>
class Pool {
 public:
  explicit Pool(std::function<std::unique_ptr<C>()> connect) : connect_(std::move(connect)) {}

  /// Waits for a connection, which returns to the pool when the pointer goes.
  [[nodiscard]] auto borrow() {
    constexpr std::size_t max_connections = 8;
    std::unique_lock lock(mutex_);
    if (idle_.empty() && all_.size() < max_connections) idle_.push_back(all_.emplace_back(connect_()).get());
    returned_.wait(lock, [this] { return !idle_.empty(); });
    const auto give_back = [this](C* connection) {
      const std::lock_guard again(mutex_);
      idle_.push_back(connection);
      returned_.notify_one();
    };
    std::unique_ptr<C, decltype(give_back)> loan(idle_.back(), give_back);
    idle_.pop_back();
    return loan;
  }

  void close_all() {
    idle_.clear();
    all_.clear();
  }

 private:
  std::function<std::unique_ptr<C>()> connect_;
  std::mutex mutex_;
  std::condition_variable returned_;
  std::vector<std::unique_ptr<C>> all_;
  std::vector<C*> idle_;
};

}  // namespace stepgraph::detail
