#pragma once

#include <list>
#include <mutex>
#include <stepgraph/detail/spec.hpp>
#include <unordered_map>

namespace stepgraph::detail {

/// One node's recent results by input. When it is full, the one used longest ago goes. Safe to share between threads.
class ResultCache {
 public:
  ResultCache(CachePolicy policy, const StateType& state);

  /// The input as JSON, without the random ids of its `Keyed` items.
  [[nodiscard]] static std::string key_of(const ValueType& type, const void* input);

  /// The items of the result have new ids, so that they add to their list again.
  [[nodiscard]] std::optional<Output> find(const std::string& key, Time now);
  /// Keeps no result that refers to an item of its input by a random id, since another input has other ids.
  void keep(std::string key, Output output, const ValueType& input_type, const void* input, Time now);

 private:
  struct Entry {
    std::string key;
    Output output;
    bool has_ids;
    Time kept_at;
  };

  CachePolicy policy_;
  bool has_keyed_field_;
  std::mutex mutex_;
  std::list<Entry> by_use_;
  std::unordered_map<std::string_view, std::list<Entry>::iterator> by_key_;
};

}  // namespace stepgraph::detail
