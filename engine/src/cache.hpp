#pragma once

#include <list>
#include <mutex>
#include <stepgraph/detail/spec.hpp>
#include <unordered_map>

namespace stepgraph::detail {

/// One node's recent results by input. When it is full, the one used longest ago goes. Safe to share between threads.
class ResultCache {
 public:
  explicit ResultCache(CachePolicy policy) : policy_(policy) {}

  [[nodiscard]] std::optional<Output> find(const std::string& key, Time now);
  void keep(std::string key, const Output& output, Time now);

 private:
  struct Entry {
    std::string key;
    Output output;
    Time kept_at;
  };

  CachePolicy policy_;
  std::mutex mutex_;
  std::list<Entry> by_use_;
  std::unordered_map<std::string_view, std::list<Entry>::iterator> by_key_;
};

}  // namespace stepgraph::detail
