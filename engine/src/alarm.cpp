#include "alarm.hpp"

#include <algorithm>
#include <condition_variable>
#include <map>
#include <mutex>
#include <thread>

#include "per_process.hpp"

namespace stepgraph::detail {
namespace {

using std::chrono::steady_clock;

/// Further off than this, a time would overflow the clock.
constexpr std::chrono::microseconds forever = std::chrono::years(100);

class AlarmClock {
 public:
  void set(const Alarm::Key& key, const std::stop_source& source) {
    const std::lock_guard lock(mutex_);
    if (!started_) std::thread([this] { ring_forever(); }).detach();
    started_ = true;
    alarms_.emplace(key, source);
    if (key.first < wakes_at_) changed_.notify_one();
  }

  void clear(const Alarm::Key& key) {
    const std::lock_guard lock(mutex_);
    alarms_.erase(key);
  }

 private:
  [[noreturn]] void ring_forever() {
    std::unique_lock lock(mutex_);
    for (;;) {
      wakes_at_ = alarms_.empty() ? steady_clock::now() + forever : alarms_.begin()->first.first;
      if (steady_clock::now() < wakes_at_) {
        changed_.wait_until(lock, wakes_at_);
        continue;
      }
      auto due = alarms_.extract(alarms_.begin());
      lock.unlock();  // Stop callbacks are users' code.
      due.mapped().request_stop();
      lock.lock();
    }
  }

  std::mutex mutex_;
  std::condition_variable changed_;
  std::map<Alarm::Key, std::stop_source> alarms_;
  steady_clock::time_point wakes_at_;
  bool started_ = false;
};

}  // namespace

Alarm::Alarm(const std::stop_token& outer, std::chrono::microseconds limit)
    : forward_(outer, Forward{source_}), key_(steady_clock::now() + std::clamp(limit, {}, forever), this) {
  if (limit <= std::chrono::microseconds::zero()) source_.request_stop();
  per_process<AlarmClock>().set(key_, source_);
}

Alarm::~Alarm() { per_process<AlarmClock>().clear(key_); }

}  // namespace stepgraph::detail

bool stepgraph::sleep_unless_stopped(Duration duration, const std::stop_token& stop) {
  if (duration <= Duration::zero()) return !stop.stop_requested();
  std::mutex mutex;
  std::unique_lock lock(mutex);
  std::condition_variable_any().wait_for(lock, stop, std::min(duration, detail::forever), [] { return false; });
  return !stop.stop_requested();
}
