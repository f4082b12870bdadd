#pragma once

#include <memory>
#include <stepgraph/codec.hpp>

namespace stepgraph {

/// Like a folder path: `{"users", "u17"}`. Labels are not empty and hold no control characters.
using Namespace = std::vector<std::string>;

struct StoreItem {
  Namespace space{};
  std::string key{};
  Json value{};
  Time created_at{};
  Time updated_at{};
  std::optional<Time> expires_at{};
};
BOOST_DESCRIBE_STRUCT(StoreItem, (), (space, key, value, created_at, updated_at, expires_at))

struct StoreQuery {
  /// Members that a value must have: `{"kind": "note", "score": {"$gte": 3}}`. Nested objects match member by
  /// member. The operators are `$eq`, `$ne`, `$gt`, `$gte`, `$lt` and `$lte`.
  JsonObject filter{};
  std::size_t limit = 10;
  std::size_t offset = 0;
};

/// Memory that outlives a thread: JSON values by namespace and key. Safe to share between threads.
class Store {
 public:
  explicit Store(Clock clock) : clock_(std::move(clock)) {}
  virtual ~Store() = default;

  [[nodiscard]] std::optional<StoreItem> get(const Namespace& space, const std::string& key);
  /// Adds or replaces an item. After `time_to_live` it is gone.
  void put(const Namespace& space, const std::string& key, const Json& value,
           std::optional<Duration> time_to_live = {});
  void erase(const Namespace& space, const std::string& key);
  /// The matching items in `prefix` and below it, by namespace and then key.
  [[nodiscard]] std::vector<StoreItem> search(const Namespace& prefix, const StoreQuery& search = {});
  /// The namespaces in use at `prefix` and below it, cut to `max_depth` labels.
  [[nodiscard]] std::vector<Namespace> namespaces(const Namespace& prefix = {}, std::size_t max_depth = SIZE_MAX);

 protected:
  /// An item as it is kept. `address` is its namespace and key, spelled so that byte order is the search order.
  struct Row {
    std::string address;
    std::string value;
    Time created_at;
    Time updated_at;
    std::optional<Time> expires_at;

    [[nodiscard]] StoreItem item() const;
  };

  /// Removes the rows that expired by `row.updated_at`, then adds `row`. A replaced row keeps its `created_at`.
  virtual void write(const Row& row) = 0;
  virtual void remove(const std::string& address) = 0;
  /// Visits the rows with `first <= address <= last` in order, until `visit` returns false.
  virtual void scan(const std::string& first, const std::string& last,
                    const std::function<bool(const Row&)>& visit) = 0;

 private:
  void scan_live(const std::string& first, const std::string& last, const std::function<bool(const Row&)>& visit);

  Clock clock_;
};

[[nodiscard]] std::shared_ptr<Store> memory_store(Clock clock = system_time);

}  // namespace stepgraph
