#include <map>
#include <mutex>
#include <ranges>
#include <stepgraph/checkpointer.hpp>
#include <unordered_map>
#include <unordered_set>

namespace stepgraph {
namespace {

class MemoryCheckpointer final : public Checkpointer, public std::enable_shared_from_this<MemoryCheckpointer> {
 public:
  Claim try_claim(const std::string& thread) override {
    {
      const std::lock_guard lock(mutex_);
      if (!claimed_.insert(thread).second) return nullptr;
    }
    return {this, [self = shared_from_this(), thread](void* /*this*/) {
              const std::lock_guard lock(self->mutex_);
              self->claimed_.erase(thread);
            }};
  }

  bool is_claimed(const std::string& thread) override {
    const std::lock_guard lock(mutex_);
    return claimed_.contains(thread);
  }

  void commit(const Commit& commit) override {
    const std::lock_guard lock(mutex_);
    Thread* thread = find(commit.thread);
    commit.check_head(thread == nullptr || thread->log.empty() ? 0 : thread->log.back().id);
    if (thread == nullptr) {
      numbers_[commit.thread] = ++created_;
      thread = &threads_[created_];
    }
    if (commit.info) thread->info = *commit.info;
    if (commit.drop_after) {
      std::erase_if(thread->log, [&](const Record& record) {
        return record.id > commit.drop_after && record.source != Source::effect;
      });
    }
    for (const Record& record : commit.records) {
      if (record.id > commit.expected_head) {
        thread->log.push_back(record);
      } else {
        *thread->at_or_after(record.id) = record;
      }
    }
    for (const Request& request : commit.requests) {
      const auto [place, is_new] = request_places_.try_emplace(request.id, thread, thread->requests.size());
      (is_new ? thread->requests.emplace_back() : thread->requests[place->second.second]) = request;
    }
    if (commit.drop_before > 0) {
      std::erase_if(thread->log, [&](const Record& record) {
        return record.id < commit.drop_before && record.source != Source::effect;
      });
    }
  }

  std::optional<StoredThread> load(const std::string& name) override {
    const std::lock_guard lock(mutex_);
    Thread* thread = find(name);
    if (thread == nullptr || thread->log.empty()) return std::nullopt;
    const auto head = std::ranges::find_if(thread->log | std::views::reverse, &Record::is_checkpoint);
    StoredThread stored{thread->info, thread->lineage(head->id), {head.base(), thread->log.end()}, {}};
    thread->collect_requests({.open_only = true}, stored.open_requests);
    return stored;
  }

  std::vector<Record> lineage(const std::string& name, CheckpointId checkpoint) override {
    const std::lock_guard lock(mutex_);
    Thread* thread = find(name);
    return thread == nullptr ? std::vector<Record>{} : thread->lineage(checkpoint);
  }

  std::vector<Record> records(const std::string& name, Page page, LogView view) override {
    const std::lock_guard lock(mutex_);
    std::vector<Record> found;
    Thread* thread = find(name);
    if (thread == nullptr) return found;
    auto record = page.before > 0 ? thread->at_or_after(page.before) : thread->log.end();
    while (record != thread->log.begin() && found.size() < page.limit) {
      --record;
      if (view == LogView::checkpoints && !record->is_checkpoint()) continue;
      found.push_back({record->id, record->parent, record->step, record->source, record->graph_version, record->time,
                       view == LogView::all_with_state ? record->state : "", record->body, record->trace});
    }
    return found;
  }

  std::vector<ThreadInfo> threads(const ThreadQuery& query) override {
    const std::lock_guard lock(mutex_);
    std::vector<ThreadInfo> found;
    std::size_t skipped = 0;
    for (const auto& [number, thread] : range_of(query.thread) | std::views::reverse) {
      if (found.size() == query.limit) break;
      const ThreadInfo& info = thread.info;
      const bool matches = (!query.graph || info.graph == query.graph) &&
                           (!query.status || info.status == query.status) &&
                           (!query.updated_before || info.updated_at < query.updated_before);
      if (matches && skipped++ >= query.offset) found.push_back(info);
    }
    return found;
  }

  std::vector<Request> requests(const RequestQuery& query) override {
    const std::lock_guard lock(mutex_);
    std::vector<Request> found;
    if (!query.id) {
      for (const auto& [number, thread] : range_of(query.thread)) thread.collect_requests(query, found);
      if (query.newest_first) std::ranges::reverse(found);
      found.resize(std::min(found.size(), query.limit));
    } else if (const auto place = request_places_.find(*query.id); place != request_places_.end()) {
      const Request& request = place->second.first->requests[place->second.second];
      if (query.matches(request) && query.limit > 0) found.push_back(request);
    }
    return found;
  }

  void erase(std::span<const std::string> names) override {
    const std::lock_guard lock(mutex_);
    for (const std::string& name : names) {
      const Thread* thread = find(name);
      if (thread == nullptr) continue;
      for (const Request& request : thread->requests) request_places_.erase(request.id);
      threads_.erase(numbers_.extract(name).mapped());
    }
  }

 private:
  struct Thread {
    ThreadInfo info;
    std::vector<Record> log;
    std::vector<Request> requests;

    std::vector<Record>::iterator at_or_after(CheckpointId id) {
      return std::ranges::lower_bound(log, id, {}, &Record::id);
    }

    std::vector<Record> lineage(CheckpointId id) {
      return trace_lineage(info.thread, id, [this](CheckpointId wanted) {
        const auto record = at_or_after(wanted);
        return record != log.end() && record->id == wanted ? std::optional(*record) : std::nullopt;
      });
    }

    void collect_requests(const RequestQuery& query, std::vector<Request>& found) const {
      for (const Request& request : requests) {
        if (query.matches(request)) found.push_back(request);
      }
    }
  };
  using Threads = std::map<std::uint64_t, Thread>;

  Thread* find(const std::string& name) {
    const auto number = numbers_.find(name);
    return number == numbers_.end() ? nullptr : &threads_.at(number->second);
  }

  /// The named thread, or all of them.
  std::ranges::subrange<Threads::iterator> range_of(const std::optional<std::string>& name) {
    if (!name) return {threads_.begin(), threads_.end()};
    const auto number = numbers_.find(*name);
    const auto [first, last] = threads_.equal_range(number == numbers_.end() ? 0 : number->second);
    return {first, last};
  }

  std::mutex mutex_;
  std::unordered_set<std::string> claimed_;
  std::uint64_t created_ = 0;
  Threads threads_;  ///< In order of creation.
  std::unordered_map<std::string, std::uint64_t> numbers_;
  std::unordered_map<std::string, std::pair<const Thread*, std::size_t>> request_places_;
};

}  // namespace

std::shared_ptr<Checkpointer> memory_checkpointer() { return std::make_shared<MemoryCheckpointer>(); }

}  // namespace stepgraph
