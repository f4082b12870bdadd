#pragma once

#include <stepgraph/database.hpp>

namespace stepgraph::detail {

class Backend;
class Connection;

/// Something that the server keeps, such as a run or a schedule.
struct Entry {
  std::string kind{};
  std::string id{};
  std::string thread{};  ///< It is erased with this thread, if it names one.
  /// The graph that it waits to be run on, if it does. A thread with work is never erased.
  std::string work{};
  Time created_at{};
  Time updated_at{};
  std::string body{};
  bool operator==(const Entry&) const = default;
};

struct EntryQuery {
  std::string kind{};
  std::optional<std::string> thread{};
  bool work_only = false;
  bool newest_first = false;
  std::size_t limit = SIZE_MAX;
  std::size_t offset = 0;
};

/// A thread as the server lists it. One that has not run yet has `Status::unused`.
struct Listing {
  std::int64_t number = 0;  ///< In order of creation.
  ThreadInfo info{};
  std::string metadata{};
  bool has_work = false;
};

/// The tables, within one transaction. In one that writes, what `listing` and `entry` return stays so until it ends.
class Catalog {
 public:
  Catalog(Connection& connection, Backend& backend) : db_(connection), backend_(backend) {}

  [[nodiscard]] std::optional<Listing> listing(const std::string& thread);
  /// The next page after the thread of this number; 0 starts at the newest or oldest.
  [[nodiscard]] std::vector<Listing> listings(std::int64_t after, bool newest_first, std::size_t limit);
  /// Lists the thread if it is new.
  void set_metadata(const std::string& thread, const std::string& metadata, Time now);

  [[nodiscard]] std::optional<Entry> entry(const std::string& kind, const std::string& id);
  [[nodiscard]] std::vector<Entry> entries(const EntryQuery& query);

  [[nodiscard]] std::size_t count_work();
  /// An entry that is replaced keeps its place and its `created_at`.
  void put(const Entry& entry);
  void erase(const std::string& kind, const std::string& id);

  void commit(const Commit& commit);
  /// Throws `Errc::stale` if this process has lost its claim on the thread.
  void check_claim(const std::string& thread) const;
  void erase_thread(const std::string& thread);
  [[nodiscard]] Connection& connection() const { return db_; }

 private:
  Connection& db_;
  Backend& backend_;
};

}  // namespace stepgraph::detail
