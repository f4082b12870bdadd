#include "leases.hpp"

#include <random>

namespace stepgraph::detail {

/// How many tokens from its first are taken for a process's own.
constexpr std::int64_t own_tokens = std::int64_t{1} << 40;

#define EXPIRY "now() + ?3::bigint * interval '1 microsecond'"
// The token is compared so that a try whose answer was lost can be made again.
#define UNLESS_HELD                                                                              \
  " ON CONFLICT (thread) DO UPDATE SET token = excluded.token, expires_at = excluded.expires_at" \
  " WHERE leases.expires_at <= now() OR leases.token = excluded.token RETURNING thread"

namespace {

/// A process that froze while it was sending a commit holds its locks, and the server does not count it as idle.
void end_stalled_writers(PostgresSession& db, std::int64_t microseconds) {
  (void)db.number(
      "SELECT count(pg_terminate_backend(pid)) FROM pg_catalog.pg_stat_activity"
      " WHERE usename = session_user AND datname = current_database() AND state = 'active' AND wait_event = "
      "'ClientRead'"
      " AND query_start < now() - ?1::bigint * interval '1 microsecond'"
      " AND pid IN (SELECT pid FROM pg_catalog.pg_locks WHERE relation = 'main.receipts'::regclass)",
      microseconds);
}

}  // namespace

std::int64_t random_start() {
  std::random_device device;
  return std::uniform_int_distribution<std::int64_t>(0, INT64_MAX / 2)(device);
}

Leases::Leases(const PostgresAddress& address, Pool<PostgresSession>& pool)
    : pool_(pool),
      microseconds_(address.options.lease / std::chrono::microseconds(1)),
      renewer_([this, &address](const std::stop_token& stop) { keep_alive(address, stop); }) {}

std::optional<std::int64_t> Leases::token_of(const std::string& thread) {
  const std::lock_guard lock(mutex_);
  const auto found = tokens_.find(thread);
  return found == tokens_.end() ? std::nullopt : std::optional(found->second);
}

bool Leases::hold(const std::string& thread, std::int64_t token) {
  const std::lock_guard lock(mutex_);
  return tokens_.emplace(thread, token).second;
}

void Leases::let_go(const std::string& thread) {
  const std::lock_guard lock(mutex_);
  tokens_.erase(thread);
}

/// One round trip that does not wait for the disk. A lease that a crash forgets is lost, which the fence then tells.
void Leases::in_passing(const std::function<void(PostgresSession&)>& use) {
  const auto db = pool_.borrow();
  db->persist([&] {
    db->tune(false);
    use(*db);
  });
}

bool Leases::take(const std::string& thread) {
  const std::int64_t token = ++last_token_;
  if (!hold(thread, token)) return false;
  bool is_ours = false;
  try {
    in_passing([&](Connection& db) {
      is_ours =
          db.query("INSERT INTO main.leases VALUES (?1, ?2, " EXPIRY ")" UNLESS_HELD, thread, token, microseconds_)
              ->next();
    });
  } catch (...) {
    let_go(thread);
    throw;
  }
  if (!is_ours) let_go(thread);
  return is_ours;
}

std::optional<std::string> Leases::take_work(const std::string& graphs) {
  while (true) {
    std::int64_t token = 0;
    std::string thread;
    bool has_work = false;
    in_passing([&](Connection& db) {
      token = ++last_token_;
      const Rows rows = db.query(
          "WITH waiting AS (SELECT thread FROM main.entries"
          "  WHERE work != '' AND work = ANY (ARRAY(SELECT json_array_elements_text(?1::text::json)))"
          "  AND NOT EXISTS (SELECT FROM main.leases WHERE thread = entries.thread"
          "    AND (expires_at > now() OR token BETWEEN ?4 AND ?5) OFFSET 0)"
          "  ORDER BY number LIMIT 1 FOR UPDATE SKIP LOCKED),"
          " taken AS (INSERT INTO main.leases SELECT thread, ?2, " EXPIRY " FROM waiting" UNLESS_HELD
          ") SELECT (SELECT thread FROM taken) FROM waiting",
          graphs, token, microseconds_, first_token_, first_token_ + own_tokens);
      has_work = rows->next();
      thread = has_work ? rows->text(0) : "";
    });
    if (!has_work) return std::nullopt;
    if (thread.empty()) continue;  // Another process was quicker.
    if (hold(thread, token)) return thread;
    // A run here is letting go of it, or has yet to learn that it lost it.
    in_passing([&](Connection& db) { (void)db.number("DELETE FROM main.leases WHERE token = ?1", token); });
    return std::nullopt;
  }
}

void Leases::release(const std::string& thread) noexcept {
  try {
    const std::optional<std::int64_t> token = token_of(thread);
    in_passing([&](Connection& db) { (void)db.number("DELETE FROM main.leases WHERE token = ?1", token); });
  } catch (const Error&) {  // NOLINT(bugprone-empty-catch)
    // It expires by itself.
  }
  let_go(thread);
}

bool Leases::is_taken(const std::string& thread) {
  bool found = token_of(thread).has_value();
  if (!found)
    in_passing([&](Connection& db) {
      found = db.number("SELECT 1 FROM main.leases WHERE thread = ?1 AND expires_at > now()", thread) != 0;
    });
  return found;
}

Rows Leases::fence(Connection& db, const std::string& thread) {
  const std::optional<std::int64_t> token = token_of(thread);
  return token ? db.query("SELECT 1 FROM main.leases WHERE token = ?1 FOR KEY SHARE", token) : nullptr;
}

void Leases::keep_alive(const PostgresAddress& address, const std::stop_token& stop) {
  PostgresSession db(address);  // Its own, so that a busy pool costs no lease.
  while (sleep_unless_stopped(address.options.lease / 4, stop)) {
    std::string tokens;
    {
      const std::lock_guard lock(mutex_);
      for (const auto& entry : tokens_) tokens += concat(tokens.empty() ? "" : ",", entry.second);
    }
    const auto renew = [&] {
      db.tune(false);
      // A row that is locked is being taken or released, and must not hold up the others.
      db.run("UPDATE main.leases SET expires_at = " EXPIRY
             " WHERE token = ANY (ARRAY(SELECT token FROM main.leases"
             " WHERE token = ANY (string_to_array(?1, ?2)::bigint[]) FOR NO KEY UPDATE SKIP LOCKED))",
             tokens, std::string_view(","), microseconds_);
      // What is ours and still expired could not be released.
      db.run(
          "DELETE FROM main.leases WHERE token = ANY (ARRAY(SELECT token FROM main.leases"
          " WHERE token BETWEEN ?1 AND ?2 AND expires_at <= now() FOR UPDATE SKIP LOCKED))",
          first_token_, first_token_ + own_tokens);
      db.finish();
      end_stalled_writers(db, microseconds_);
    };
    try {
      db.persist(renew, address.options.lease / 4);
    } catch (const Error&) {  // NOLINT(bugprone-empty-catch)
      // The runs meet the same fault at their next commit, and report it.
    }
  }
}

}  // namespace stepgraph::detail
