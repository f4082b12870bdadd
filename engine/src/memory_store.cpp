#include <map>
#include <mutex>
#include <set>
#include <stepgraph/store.hpp>

namespace stepgraph {
namespace {

class MemoryStore final : public Store {
 public:
  using Store::Store;

 private:
  void write(const Row& row) override {
    const std::lock_guard lock(mutex_);
    while (!by_expiry_.empty() && by_expiry_.begin()->first <= row.updated_at) {
      rows_.erase(by_expiry_.extract(by_expiry_.begin()).value().second);
    }
    const std::optional<Row> replaced = take(row.address);
    Row& kept = rows_[row.address] = row;
    if (replaced) kept.created_at = replaced->created_at;
    if (row.expires_at) by_expiry_.emplace(*row.expires_at, row.address);
  }

  void remove(const std::string& address) override {
    const std::lock_guard lock(mutex_);
    take(address);
  }

  void scan(const std::string& first, const std::string& last, const std::function<bool(const Row&)>& visit) override {
    const std::lock_guard lock(mutex_);
    for (auto row = rows_.lower_bound(first); row != rows_.end() && row->first <= last && visit(row->second);) ++row;
  }

  std::optional<Row> take(const std::string& address) {
    auto entry = rows_.extract(address);
    if (!entry) return std::nullopt;
    if (const std::optional<Time> expiry = entry.mapped().expires_at) by_expiry_.erase({*expiry, address});
    return std::move(entry.mapped());
  }

  std::mutex mutex_;
  std::map<std::string, Row> rows_;
  std::set<std::pair<Time, std::string>> by_expiry_;
};

}  // namespace

std::shared_ptr<Store> memory_store(Clock clock) { return std::make_shared<MemoryStore>(std::move(clock)); }

}  // namespace stepgraph
