#include "backend.hpp"

#include <semaphore.h>

namespace stepgraph::detail {

/// A caller in the queue. It sleeps on a semaphore of its own, so that waking it takes no lock.
struct Backend::Writer {
  explicit Writer(const Access& wanted) : change(wanted) { sem_init(&woken, 0, 0); }
  Writer(const Writer&) = delete;
  Writer& operator=(const Writer&) = delete;
  ~Writer() { sem_destroy(&woken); }

  const Access& change;
  std::exception_ptr error;
  bool leads = false;
  sem_t woken{};
};

void Backend::write(const Access& change) {
  Writer self(change);
  std::unique_lock lock(queueing_);
  queue_.push_back(&self);
  if (std::exchange(committing_, true)) {
    lock.unlock();
    while (sem_wait(&self.woken) != 0) continue;
    if (self.leads) lock.lock();
  }
  if (lock.owns_lock()) {
    const std::vector<Writer*> group = std::exchange(queue_, {});
    lock.unlock();
    commit_together(group);
    lock.lock();
    Writer* const next = queue_.empty() ? nullptr : queue_.front();
    committing_ = next != nullptr;
    lock.unlock();

    if (next != nullptr) {
      next->leads = true;
      sem_post(&next->woken);
    }
    for (Writer* writer : group) sem_post(&writer->woken);
  }
  if (self.error) std::rethrow_exception(self.error);
}

void Backend::commit_together(const std::vector<Writer*>& group) {
  try {
    transact([&](Connection& db) {
      for (Writer* writer : group) {
        writer->error = nullptr;
        try {
          writer->change(db);
        } catch (const Error& error) {
          if (error.code() == Errc::storage || error.code() == Errc::damaged) throw;
          writer->error = std::current_exception();
        }
      }
    });
  } catch (...) {
    for (Writer* writer : group) writer->error = std::current_exception();
  }
}

}  // namespace stepgraph::detail
