#include "pool.hpp"

#include <algorithm>
#include <array>
#include <boost/intrusive/list.hpp>
#include <condition_variable>
#include <deque>
#include <functional>
#include <mutex>
#include <thread>
#include <utility>
#include <vector>

#include "per_process.hpp"

namespace stepgraph::detail {
namespace {

using namespace std::chrono_literals;

constexpr auto tick = 500us;
/// A worker that finishes more tasks than this in a tick gains nothing from help.
constexpr std::size_t brisk_pace = 25;
constexpr int ticks_before_sleep = 100;
constexpr std::size_t max_threads = 1024;
constexpr auto idle_lifetime = 10s;

/// Threads that are started when needed and end when idle.
class Workers {
 public:
  /// Returns false if no thread can take `job`.
  bool offer(std::function<void()> job) {
    const std::lock_guard lock(mutex_);
    if (idle_ > jobs_.size()) {
      arrived_.notify_one();
    } else {
      if (threads_ == max_threads) return false;
      try {
        std::thread([this] { serve(); }).detach();
      } catch (const std::system_error&) {
        return false;
      }
      ++threads_;
      ++idle_;
    }
    jobs_.push_back(std::move(job));
    return true;
  }

 private:
  void serve() {
    std::unique_lock lock(mutex_);
    while (arrived_.wait_for(lock, idle_lifetime, [this] { return !jobs_.empty(); })) {
      const std::function<void()> job = std::move(jobs_.front());
      jobs_.pop_front();
      --idle_;
      lock.unlock();
      job();
      lock.lock();
      ++idle_;
    }
    --idle_;
    --threads_;
  }

  std::mutex mutex_;
  std::condition_variable arrived_;
  std::deque<std::function<void()>> jobs_;
  std::size_t threads_ = 0;
  std::size_t idle_ = 0;
};

struct Batch : boost::intrusive::list_base_hook<boost::intrusive::link_mode<boost::intrusive::normal_link>> {
  /// Set in `tickets` once the batch is slow. Sharing the word tells each worker, at no extra cost, whether the task
  /// that it just finished was counted among the early ones.
  static constexpr std::size_t slow = std::size_t{1} << 62U;

  Batch(Work& tasks, std::size_t count, std::size_t concurrency) : work(tasks), size(count), max_workers(concurrency) {}

  void work_from(std::size_t task) {
    while (task < size) {
      work.run(task);
      const std::size_t ticket = tickets.fetch_add(1);
      if ((ticket & slow) != 0 && ++finished < size) work.finished_early(task, task + 1);
      task = ticket & ~slow;
    }
  }

  Work& work;
  const std::size_t size;
  const std::size_t max_workers;
  std::atomic<std::size_t> tickets = 1;   ///< The next task to take. The caller starts with task 0.
  std::atomic<std::size_t> finished = 0;  ///< Counted only once the batch is slow.
  // Guarded by the shard's mutex.
  std::size_t taken_at_last_tick = 0;
  std::size_t helpers = 0;
};

/// The running batches of some of the calling threads, so that unrelated runs rarely share a lock.
struct alignas(64) Shard {
  std::mutex mutex;
  std::condition_variable helper_left;
  boost::intrusive::list<Batch> batches;
  bool used = false;
};

/// Looks at the running batches every tick, and sends workers to the slow ones.
class Watcher {
 public:
  void run(Batch& batch) {
    thread_local const std::size_t home = next_shard_++;
    Shard& shard = shards_[home % shards_.size()];
    if (!started_.load(std::memory_order_relaxed)) start();
    std::unique_lock lock(shard.mutex);
    shard.batches.push_back(batch);
    shard.used = true;
    lock.unlock();
    if (asleep_.load() && asleep_.exchange(false)) asleep_.notify_one();

    batch.work_from(0);

    lock.lock();
    shard.batches.erase(shard.batches.iterator_to(batch));
    shard.helper_left.wait(lock, [&] { return batch.helpers == 0; });
  }

 private:
  struct Errand {
    Batch* batch;
    std::size_t early;  ///< If not zero, the errand is to report this many finished tasks. Otherwise it is to work.
  };

  void start() {
    std::call_once(starting_, [this] { std::thread([this] { watch_forever(); }).detach(); });
    started_ = true;
  }

  [[noreturn]] void watch_forever() {
    for (int quiet = 0;;) {
      // Announced before the last look, so that a batch which that look misses sees it.
      if (quiet >= ticks_before_sleep) asleep_ = true;
      bool used = false;
      for (Shard& shard : shards_) used |= look_at(shard);
      quiet = used ? 0 : std::min(quiet + 1, ticks_before_sleep);
      if (used) asleep_ = false;
      asleep_.wait(true);
      std::this_thread::sleep_for(tick);
    }
  }

  bool look_at(Shard& shard) {
    std::vector<Errand> errands;
    std::unique_lock lock(shard.mutex);
    const bool used = std::exchange(shard.used, !shard.batches.empty());
    for (Batch& batch : shard.batches) find_errands(batch, errands);
    lock.unlock();

    for (const Errand& errand : errands) {
      const auto leave = [&shard, errand] {
        const std::lock_guard leaving(shard.mutex);
        if (--errand.batch->helpers == 0) shard.helper_left.notify_all();
      };
      const auto help = [errand, leave] {
        Batch& batch = *errand.batch;
        if (errand.early > 0) {
          batch.work.finished_early(0, errand.early);
        } else {
          batch.work_from(batch.tickets.fetch_add(1) & ~Batch::slow);
        }
        leave();
      };
      if (!workers_.offer(help)) leave();
    }
    return used;
  }

  static void find_errands(Batch& batch, std::vector<Errand>& errands) {
    const std::size_t taken = batch.tickets.load() & ~Batch::slow;
    const std::size_t before = std::exchange(batch.taken_at_last_tick, taken);
    const std::size_t workers = batch.helpers + 1;
    if (before == 0 || taken - before > brisk_pace * workers) return;

    const std::size_t errands_before = errands.size();
    if (const std::size_t ticket = batch.tickets.fetch_or(Batch::slow); (ticket & Batch::slow) == 0) {
      // Until now the caller worked alone and in order, so all but the last task that it took have finished.
      batch.finished += ticket - 1;
      if (ticket > 1 && ticket <= batch.size) errands.push_back({&batch, ticket - 1});
    }
    const std::size_t waiting = batch.size - std::min(taken, batch.size);
    const std::size_t room = batch.max_workers - std::min(workers, batch.max_workers);
    errands.insert(errands.end(), std::min({waiting, room, taken == before ? room : workers}), {&batch, 0});
    batch.helpers += errands.size() - errands_before;
  }

  std::array<Shard, 16> shards_;
  Workers workers_;
  std::atomic<std::size_t> next_shard_ = 0;
  std::once_flag starting_;
  std::atomic<bool> started_ = false;
  std::atomic<bool> asleep_ = false;
};

}  // namespace

void run_overlapped(Work& work, std::size_t tasks, std::size_t max_concurrency) {
  Batch batch(work, tasks, max_concurrency);
  per_process<Watcher>().run(batch);
}

}  // namespace stepgraph::detail
