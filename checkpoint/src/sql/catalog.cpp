#include <stepgraph/detail/catalog.hpp>

#include "backend.hpp"
#include "tables.hpp"

namespace stepgraph::detail {
namespace {

#define SELECT_LISTINGS                                                                                         \
  "SELECT threads.*, coalesce((SELECT number FROM main.entries WHERE thread = name AND work != '' LIMIT 1), 0)" \
  " FROM main.threads WHERE "
#define SELECT_ENTRIES "SELECT kind, id, thread, work, created_at, updated_at, body FROM main.entries WHERE kind = ?1 "

std::vector<Listing> read_listings(const Rows& rows) {
  std::vector<Listing> listings;
  while (rows->next())
    listings.push_back({rows->integer(0), read_thread_info(*rows), rows->text(8), rows->integer(9) != 0});
  return listings;
}

std::vector<Entry> read_entries(const Rows& rows) {
  std::vector<Entry> entries;
  while (rows->next())
    entries.push_back(
        {rows->text(0), rows->text(1), rows->text(2), rows->text(3), rows->time(4), rows->time(5), rows->text(6)});
  return entries;
}

template <class T>
std::optional<T> first_of(std::vector<T> found) {
  return found.empty() ? std::nullopt : std::optional(std::move(found.front()));
}

}  // namespace

std::optional<Listing> Catalog::listing(const std::string& thread) {
  // Locked first, so that the look at its work comes after any writer that had to be waited for.
  db_.run("SELECT id FROM main.threads WHERE name = ?1 /*FOR UPDATE*/", thread);
  return first_of(read_listings(db_.query(SELECT_LISTINGS "name = ?1", thread)));
}

std::vector<Listing> Catalog::listings(std::int64_t after, bool newest_first, std::size_t limit) {
  return read_listings(db_.query(newest_first ? SELECT_LISTINGS "id < ?1 ORDER BY id DESC LIMIT ?2"
                                              : SELECT_LISTINGS "id > ?1 ORDER BY id LIMIT ?2",
                                 newest_first && after == 0 ? INT64_MAX : after, clamped(limit)));
}

void Catalog::set_metadata(const std::string& thread, const std::string& metadata, Time now) {
  db_.run("UPDATE main.threads SET metadata = ?2, updated_at = ?3 WHERE name = ?1", thread, metadata, now);
  db_.run(
      "INSERT INTO main.threads (name, graph, graph_version, status, error, created_at, updated_at, metadata)"
      " SELECT ?1, '', 0, 'unused', '', ?3, ?3, ?2 WHERE NOT EXISTS (SELECT 1 FROM main.threads WHERE name = ?4)",
      thread, metadata, now, thread);
}

std::optional<Entry> Catalog::entry(const std::string& kind, const std::string& id) {
  return first_of(read_entries(db_.query(SELECT_ENTRIES "AND id = ?2 /*FOR UPDATE*/", kind, id)));
}

std::vector<Entry> Catalog::entries(const EntryQuery& query) {
  // Each form leads to its own index.
#define ORDERED(condition)                                                                  \
  (query.newest_first ? SELECT_ENTRIES condition " ORDER BY number DESC LIMIT ?3 OFFSET ?4" \
                      : SELECT_ENTRIES condition " ORDER BY number LIMIT ?3 OFFSET ?4")
  const char* sql = query.thread && query.work_only ? ORDERED("AND thread = ?2 AND work != ''")
                    : query.thread                  ? ORDERED("AND thread = ?2")
                    : query.work_only               ? ORDERED("AND ?2 = '' AND work != ''")
                                                    : ORDERED("AND ?2 = ''");
#undef ORDERED
  const std::string thread = query.thread.value_or("");
  return read_entries(db_.query(sql, query.kind, thread, clamped(query.limit), clamped(query.offset)));
}

std::size_t Catalog::count_work() {
  return static_cast<std::size_t>(db_.number("SELECT count(*) FROM main.entries WHERE work != ''"));
}

void Catalog::put(const Entry& entry) {
  db_.run(
      "INSERT INTO main.entries (kind, id, thread, work, created_at, updated_at, body) VALUES (?1, ?2, ?3, ?4, ?5, ?6, "
      "?7)"
      " ON CONFLICT (id, kind) DO UPDATE SET work = ?4, updated_at = ?6, body = ?7",
      entry.kind, entry.id, entry.thread, entry.work, entry.created_at, entry.updated_at, entry.body);
}

void Catalog::erase(const std::string& kind, const std::string& id) {
  db_.run("DELETE FROM main.entries WHERE kind = ?1 AND id = ?2", kind, id);
}

void Catalog::commit(const Commit& commit) {
  ThreadRows::commit(db_, EncodedCommit(commit), backend_.fence(db_, commit.thread));
}

void Catalog::check_claim(const std::string& thread) const { check_fence(backend_.fence(db_, thread), thread); }

void Catalog::erase_thread(const std::string& thread) {
  if (const std::optional<Listing> found = listing(thread); !found || found->has_work) return;
  db_.run("DELETE FROM main.entries WHERE thread = ?1", thread);
  ThreadRows(db_, thread).erase();
}

}  // namespace stepgraph::detail
