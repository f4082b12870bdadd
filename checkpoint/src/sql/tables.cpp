#include "tables.hpp"

#include <boost/crc.hpp>

namespace stepgraph::detail {
namespace {

/// A record's or request's key is its thread's id above its own number. That keeps a thread's rows together and in
/// order without an index, so that a step's commit writes one page.
constexpr int number_bits = 32;

constexpr std::int64_t max_number = (std::int64_t{1} << number_bits) - 1;

constexpr const char* select_id = "SELECT id FROM main.threads WHERE name = ?1 /*FOR UPDATE*/";

/// SQLite does not notice a changed byte inside a value.
std::int64_t checksum(std::initializer_list<std::string_view> texts) {
  boost::crc_32_type crc;
  for (const std::string_view text : texts) crc.process_bytes(text.data(), text.size());
  return crc.checksum();
}

std::int64_t checksum(const Record& record) {
  return checksum({concat(record.id, ' ', record.parent, ' ', record.step, ' ', record.graph_version, ' '),
                   name_of(record.source), record.body, record.trace});
}

template <class E>
std::optional<E> parse_enum(std::string_view name) {
  E value{};
  return boost::describe::enum_from_string(std::string(name).c_str(), value) ? std::optional(value) : std::nullopt;
}

std::vector<Request> read_requests(const Rows& rows) {
  std::vector<Request> requests;
  while (rows->next()) {
    if (checksum({rows->view(2)}) != rows->integer(1)) {
      throw Error(Errc::damaged, concat("request ", rows->view(0), " is damaged; restore it from a backup"));
    }
    requests.push_back(from_json<Request>(parse_json(rows->view(2))));
  }
  return requests;
}

Rows requests_between(Connection& db, std::int64_t first, std::int64_t last, const RequestQuery& query) {
#define SELECT_REQUESTS(source, order)        \
  "SELECT id, checksum, request FROM " source \
  " key BETWEEN ?1 AND ?2 AND (expires_at <= ?3 OR ?3 IS NULL) ORDER BY key " order " LIMIT ?4"
#define ORDERED(source) (query.newest_first ? SELECT_REQUESTS(source, "DESC") : SELECT_REQUESTS(source, ""))
  const Sql sql = query.open_only ? Sql(ORDERED("requests INDEXED BY open_requests WHERE is_open = 1 AND"),
                                        ORDERED("main.requests WHERE is_open = 1 AND"))
                                  : ORDERED("main.requests WHERE");
#undef ORDERED
#undef SELECT_REQUESTS
  return db.query(sql, first, last, query.expired_by, clamped(query.limit));
}

}  // namespace

EncodedCommit::EncodedCommit(const Commit& source) : commit(source) {
  for (const Record& record : commit.records) record_checksums.emplace_back(checksum(record), checksum({record.state}));
  for (const Request& request : commit.requests) {
    JsonWriter out;
    Codec<Request>::write(out, request, JsonPath::envelope());
    auto& [text, sum] = request_texts.emplace_back(out.take(), 0);
    sum = checksum({text});
  }
}

ThreadRows::ThreadRows(Connection& connection, const std::string& name)
    : ThreadRows(connection, name, connection.query(select_id, name)) {}

std::int64_t ThreadRows::key(std::int64_t number) const {
  return (id_ << number_bits) + std::clamp<std::int64_t>(number, 0, max_number);
}
std::int64_t ThreadRows::last_key() const { return key(max_number); }

void check_fence(const Rows& fence, const std::string& thread) {
  if (fence && !fence->next())
    throw Error(Errc::stale, concat("this process has lost its lease on thread ", quote(thread)), {.thread = thread});
}

void ThreadRows::commit(Connection& db, const EncodedCommit& encoded, const Rows& fence) {
  const std::string& name = encoded.commit.thread;
  // All are asked before any is read, so that they take one round trip.
  Rows id = db.query(select_id, name);
  Rows head = db.query(
      "SELECT coalesce((SELECT key FROM main.records WHERE key BETWEEN threads.id << 32 AND (threads.id << 32) + "
      "4294967295"
      " ORDER BY key DESC LIMIT 1), 0) FROM main.threads WHERE name = ?1",
      name);
  check_fence(fence, name);
  ThreadRows rows(db, name, id);
  encoded.commit.check_head(head->next() ? head->integer(0) & max_number : 0);
  id.reset();
  head.reset();
  rows.write(encoded);
}

void ThreadRows::write(const EncodedCommit& encoded) {
  const Commit& commit = encoded.commit;
  if (!commit.records.empty() && commit.records.back().id >= max_number) {
    throw Error(Errc::invalid_input,
                concat("thread ", quote(name_), " has reached the limit of ", max_number, " records"));
  }
  if (commit.info) write_info(*commit.info);
  const auto drop = [&](std::int64_t first, std::int64_t end) {
    db_.run("DELETE FROM main.records WHERE key >= ?1 AND key < ?2 AND source != 'effect'", first, end);
  };
  if (commit.drop_after) drop(key(*commit.drop_after + 1), last_key());
  for (std::size_t index = 0; const Record& record : commit.records) {
    const auto [sum, state_sum] = encoded.record_checksums[index++];
    if (record.id <= commit.expected_head) db_.run("DELETE FROM main.records WHERE key = ?1", key(record.id));
    db_.run("INSERT INTO main.records VALUES (?1, ?2, ?3, ?4, ?5, ?6, ?7, ?8, ?9, ?10, ?11)", key(record.id),
            record.parent, record.step, name_of(record.source), std::int64_t{record.graph_version}, record.time, sum,
            record.body, record.trace, state_sum, record.state);
  }
  for (std::size_t index = 0; const auto& [text, sum] : encoded.request_texts)
    write_request(commit.requests[index++], text, sum);
  if (commit.drop_before > 0) drop(key(0), key(commit.drop_before));
}

void ThreadRows::write_info(const ThreadInfo& info) {
  const std::int64_t version = info.graph_version;
  if (id_ != 0) {
    return db_.run(
        "UPDATE main.threads SET graph = ?1, graph_version = ?2, status = ?3, error = ?4, updated_at = ?5 WHERE id = "
        "?6",
        info.graph, version, name_of(info.status), info.error, info.updated_at, id_);
  }
  db_.run(
      "INSERT INTO main.threads (name, graph, graph_version, status, error, created_at, updated_at) VALUES (?1, ?2, "
      "?3, ?4, ?5, ?6, ?7)",
      name_, info.graph, version, name_of(info.status), info.error, info.created_at, info.updated_at);
  id_ = db_.number({"SELECT last_insert_rowid()", "SELECT lastval()"});
}

void ThreadRows::write_request(const Request& request, const std::string& text, std::int64_t sum) {
  db_.run(
      "INSERT INTO main.requests VALUES"
      " (1 + coalesce((SELECT key FROM main.requests WHERE key BETWEEN ?1 AND ?2 ORDER BY key DESC LIMIT 1), ?1),"
      " ?3, ?4, ?5, ?6, ?7) ON CONFLICT (id) DO UPDATE SET is_open = ?4, checksum = ?6, request = ?7",
      key(0), last_key(), request.id, std::int64_t{request.status == RequestStatus::open}, request.expires_at, sum,
      text);
}

void ThreadRows::erase() {
  db_.run("DELETE FROM main.records WHERE key BETWEEN ?1 AND ?2", key(0), last_key());
  db_.run("DELETE FROM main.requests WHERE key BETWEEN ?1 AND ?2", key(0), last_key());
  db_.run("DELETE FROM main.threads WHERE id = ?1", id_);
}

Record ThreadRows::read_record(const Cursor& row, bool with_state) const {
  const std::optional<Source> source = parse_enum<Source>(row.view(3));
  Record record{.id = row.integer(0) & max_number,
                .parent = row.integer(1),
                .step = row.integer(2),
                .source = source.value_or(Source::task),
                .graph_version = static_cast<int>(row.integer(4)),
                .time = row.time(5),
                .state = with_state ? row.text(10) : "",
                .body = row.text(7),
                .trace = row.text(8)};
  if (!source || checksum(record) != row.integer(6) || (with_state && checksum({record.state}) != row.integer(9))) {
    report_damage(name_, record.id, "its checksum does not match");
  }
  return record;
}

/// Reads a log from new to old, in pages that grow while each record that is wanted is the next one.
class ThreadRows::Backwards {
 public:
  explicit Backwards(ThreadRows& thread) : thread_(thread) {}

  std::optional<Record> at_or_before(CheckpointId id) {
    const bool is_next = id == last_read_ - 1;
    if (!is_next || left_ == 0) {
      left_ = page_ = is_next ? std::min<std::int64_t>(4 * page_, 1024) : 8;
      rows_.reset();
      rows_ = thread_.db_.query("SELECT * FROM main.records WHERE key BETWEEN ?1 AND ?2 ORDER BY key DESC LIMIT ?3",
                                thread_.key(0), thread_.key(id), page_);
    }
    if (!rows_->next()) return std::nullopt;
    --left_;
    last_read_ = rows_->integer(0) & max_number;
    return thread_.read_record(*rows_, true);
  }

  std::optional<Record> at(CheckpointId id) {
    std::optional<Record> record = at_or_before(id);
    return record && record->id == id ? std::move(record) : std::nullopt;
  }

 private:
  ThreadRows& thread_;
  Rows rows_;
  std::int64_t page_ = 1;
  std::int64_t left_ = 0;
  CheckpointId last_read_ = 0;
};

std::optional<StoredThread> ThreadRows::load() {
  if (id_ == 0) return std::nullopt;
  const Rows info = db_.query("SELECT * FROM main.threads WHERE id = ?1", id_);
  const Rows open_requests = requests_between(db_, key(0), last_key(), {.open_only = true});
  Backwards log(*this);
  std::optional<Record> head = log.at_or_before(max_number);
  if (!info->next()) return std::nullopt;
  StoredThread stored{.info = read_thread_info(*info)};
  if (stored.info.status == Status::unused) return std::nullopt;
  while (head && !head->is_checkpoint()) head = log.at(stored.progress.emplace_back(std::move(*head)).id - 1);
  if (!head) report_damage(name_, stored.progress.empty() ? 1 : stored.progress.back().id - 1, "it is missing");
  std::ranges::reverse(stored.progress);
  stored.lineage = trace_lineage(
      name_, head->id, [&](CheckpointId wanted) { return head ? std::exchange(head, std::nullopt) : log.at(wanted); });
  stored.open_requests = read_requests(open_requests);
  return stored;
}

std::vector<Record> ThreadRows::lineage(CheckpointId checkpoint) {
  Backwards log(*this);
  return trace_lineage(name_, checkpoint, [&](CheckpointId wanted) { return log.at(wanted); });
}

std::vector<Record> ThreadRows::records(Page page, LogView view) {
#define SELECT_RECORDS(columns, condition) \
  "SELECT " columns " FROM main.records WHERE key >= ?1 AND key < ?2" condition " ORDER BY key DESC LIMIT ?3"
#define NO_STATE "key, parent, step, source, graph_version, time, checksum, body, trace"
  const char* sql = view == LogView::checkpoints ? SELECT_RECORDS(NO_STATE, " AND source NOT IN ('task', 'effect')")
                    : view == LogView::all       ? SELECT_RECORDS(NO_STATE, "")
                                                 : SELECT_RECORDS("*", "");
#undef NO_STATE
#undef SELECT_RECORDS
  std::vector<Record> records;
  const Rows rows = db_.query(sql, key(0), page.before > 0 ? key(page.before) : last_key(), clamped(page.limit));
  while (rows->next()) records.push_back(read_record(*rows, view == LogView::all_with_state));
  return records;
}

std::vector<Request> ThreadRows::requests(const RequestQuery& query) {
  return read_requests(requests_between(db_, key(0), last_key(), query));
}

ThreadInfo read_thread_info(const Cursor& row) {
  const std::optional<Status> status = parse_enum<Status>(row.view(4));
  if (!status)
    throw Error(Errc::damaged,
                concat("the status of thread ", quote(row.view(1)), " is damaged; restore it from a backup"));
  return {row.text(1), row.text(2), static_cast<int>(row.integer(3)), *status, row.text(5), row.time(6), row.time(7)};
}

std::vector<ThreadInfo> select_threads(Connection& db, const ThreadQuery& query) {
  // Each form leads to its own index.
#define SELECT_THREADS(condition)                                   \
  "SELECT * FROM main.threads WHERE " condition                     \
  " AND (graph = ?2 OR ?2 IS NULL) AND (status = ?3 OR ?3 IS NULL)" \
  " AND (updated_at < ?4 OR ?4 IS NULL) ORDER BY id DESC LIMIT ?5 OFFSET ?6"
  const char* sql = query.thread ? SELECT_THREADS("name = ?1")
                    : query.status.value_or(Status::done) != Status::done
                        ? SELECT_THREADS("?1 = '' AND status != 'done' AND status = ?3")
                        : SELECT_THREADS("?1 = ''");
#undef SELECT_THREADS
  const std::string name = query.thread.value_or("");
  const std::optional<std::string_view> wanted = query.status ? std::optional(name_of(*query.status)) : std::nullopt;
  const Rows rows =
      db.query(sql, name, query.graph, wanted, query.updated_before, clamped(query.limit), clamped(query.offset));
  std::vector<ThreadInfo> threads;
  while (rows->next()) threads.push_back(read_thread_info(*rows));
  return threads;
}

std::vector<Request> select_requests(Connection& db, const RequestQuery& query) {
  if (!query.id)
    return query.thread ? ThreadRows(db, *query.thread).requests(query)
                        : read_requests(requests_between(db, 0, INT64_MAX, query));
  std::vector<Request> found =
      read_requests(db.query("SELECT id, checksum, request FROM main.requests WHERE id = ?1", *query.id));
  std::erase_if(found, [&](const Request& request) { return !query.matches(request) || query.limit == 0; });
  return found;
}

}  // namespace stepgraph::detail
