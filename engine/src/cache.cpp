#include "cache.hpp"

namespace stepgraph::detail {

std::optional<Output> ResultCache::find(const std::string& key, Time now) {
  const std::lock_guard lock(mutex_);
  const auto found = by_key_.find(key);
  if (found == by_key_.end()) return std::nullopt;
  const auto entry = found->second;
  if (policy_.time_to_live && now - entry->kept_at >= *policy_.time_to_live) {
    by_key_.erase(found);
    by_use_.erase(entry);
    return std::nullopt;
  }
  by_use_.splice(by_use_.begin(), by_use_, entry);
  return entry->output;
}

void ResultCache::keep(std::string key, const Output& output, Time now) {
  const std::lock_guard lock(mutex_);
  if (by_key_.contains(key)) return;
  by_use_.push_front({std::move(key), output, now});
  by_key_.emplace(by_use_.front().key, by_use_.begin());
  if (by_use_.size() > policy_.max_entries) {
    by_key_.erase(by_use_.back().key);
    by_use_.pop_back();
  }
}

}  // namespace stepgraph::detail
