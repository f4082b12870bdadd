#pragma once

#include <stepgraph/detail/catalog.hpp>

#include "backend.hpp"
#include "tables.hpp"

namespace stepgraph::detail {

/// All of `Database` on any backend. `Interface` may add to it.
template <class Interface>
class DatabaseOn : public Interface {
 public:
  using Claim = Checkpointer::Claim;

  explicit DatabaseOn(std::shared_ptr<Backend> backend) : backend_(std::move(backend)) {}

  Claim try_claim(const std::string& thread) override {
    return backend_->try_claim(thread) ? claim_on(thread) : nullptr;
  }
  bool is_claimed(const std::string& thread) override { return backend_->is_claimed(thread); }

  std::optional<Database::Work> take_work(const std::vector<std::string>& graphs) override {
    const std::optional<std::string> thread = backend_->claim_work(to_json_text(graphs));
    return thread ? std::optional<Database::Work>({*thread, claim_on(*thread)}) : std::nullopt;
  }

  void commit(const Commit& commit) override {
    const EncodedCommit encoded(commit);
    backend_->write([&](Connection& db) { ThreadRows::commit(db, encoded, backend_->fence(db, commit.thread)); });
  }

  std::optional<StoredThread> load(const std::string& thread) override {
    return select([&](Connection& db) { return ThreadRows(db, thread).load(); });
  }
  std::vector<Record> lineage(const std::string& thread, CheckpointId checkpoint) override {
    return select([&](Connection& db) { return ThreadRows(db, thread).lineage(checkpoint); });
  }
  std::vector<Record> records(const std::string& thread, Page page, LogView view) override {
    return select([&](Connection& db) { return ThreadRows(db, thread).records(page, view); });
  }
  std::vector<ThreadInfo> threads(const ThreadQuery& query) override {
    return select([&](Connection& db) { return select_threads(db, query); });
  }
  std::vector<Request> requests(const RequestQuery& query) override {
    return select([&](Connection& db) { return select_requests(db, query); });
  }

  void erase(std::span<const std::string> threads) override {
    write([&](Catalog& catalog) {
      for (const std::string& thread : threads) catalog.erase_thread(thread);
    });
  }

  std::shared_ptr<Store> store(Clock clock) override { return store_on(backend_, std::move(clock)); }

  void read(const std::function<void(Catalog&)>& look) override { backend_->read(on_catalog(look)); }
  void write(const std::function<void(Catalog&)>& change) override { backend_->write(on_catalog(change)); }

 private:
  Claim claim_on(const std::string& thread) {
    return {this, [backend = backend_, thread](void* /*this*/) { backend->release(thread); }};
  }

  Backend::Access on_catalog(const std::function<void(Catalog&)>& use) {
    return [this, &use](Connection& db) {
      Catalog catalog(db, *backend_);
      use(catalog);
    };
  }

  template <class Look>
  std::invoke_result_t<Look, Connection&> select(const Look& look) {
    std::invoke_result_t<Look, Connection&> found;
    backend_->read([&](Connection& db) { found = look(db); });
    return found;
  }

  std::shared_ptr<Backend> backend_;
};

}  // namespace stepgraph::detail
