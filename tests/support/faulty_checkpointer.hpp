#pragma once

#include "testing.hpp"

namespace testing {

/// Passes calls on to a real checkpointer until the Nth commit, and from then on fails as a dead process would.
class FaultyCheckpointer final : public sg::Checkpointer {
 public:
  /// With `lands`, the Nth commit is stored although its caller sees it fail.
  explicit FaultyCheckpointer(Storage real, int fails_at = INT32_MAX, bool lands = false)
      : real_(std::move(real)), fails_at_(fails_at), lands_(lands) {}

  [[nodiscard]] int commits() const { return commits_; }
  void die() { fails_at_ = 0; }

  void commit(const sg::Commit& commit) override {
    const int number = ++commits_;
    if (number < fails_at_ || (number == fails_at_ && lands_)) real_->commit(commit);
    if (number >= fails_at_) throw sg::Error(sg::Errc::storage, "scripted storage failure");
  }

  Claim try_claim(const std::string& thread) override { return real_->try_claim(thread); }
  bool is_claimed(const std::string& thread) override { return real_->is_claimed(thread); }
  std::optional<sg::StoredThread> load(const std::string& thread) override { return real_->load(thread); }
  std::vector<sg::Record> lineage(const std::string& thread, sg::CheckpointId id) override {
    return real_->lineage(thread, id);
  }
  std::vector<sg::Record> records(const std::string& thread, sg::Page page, sg::LogView view) override {
    return real_->records(thread, page, view);
  }
  std::vector<sg::ThreadInfo> threads(const sg::ThreadQuery& query) override { return real_->threads(query); }
  std::vector<sg::Request> requests(const sg::RequestQuery& query) override { return real_->requests(query); }
  void erase(std::span<const std::string> threads) override { real_->erase(threads); }

 private:
  Storage real_;
  Counter fails_at_;
  bool lands_;
  Counter commits_ = 0;
};

}  // namespace testing
