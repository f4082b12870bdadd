#include "tables.hpp"

#include <boost/crc.hpp>

#include "schema.hpp"

namespace stepgraph::detail {
namespace {

constexpr std::int64_t max_number = (std::int64_t{1} << number_bits) - 1;

std::int64_t clamped(std::size_t count) { return static_cast<std::int64_t>(std::min<std::size_t>(count, INT64_MAX)); }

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

std::vector<Request> read_requests(Rows rows) {
  std::vector<Request> requests;
  while (rows.next()) {
    if (checksum({rows.text(2)}) != rows.integer(1)) {
      throw Error(Errc::damaged, concat("request ", rows.text(0), " is damaged; restore it from a backup"));
    }
    requests.push_back(from_json<Request>(parse_json(rows.text(2))));
  }
  return requests;
}

std::vector<Request> requests_between(Connection& db, std::int64_t first, std::int64_t last,
                                      const RequestQuery& query) {
  const char* sql = query.open_only
                        ? "SELECT id, checksum, request FROM requests INDEXED BY open_requests WHERE is_open"
                          " AND key BETWEEN ?1 AND ?2 AND (?3 IS NULL OR expires_at <= ?3) ORDER BY key LIMIT ?4"
                        : "SELECT id, checksum, request FROM requests"
                          " WHERE key BETWEEN ?1 AND ?2 AND (?3 IS NULL OR expires_at <= ?3) ORDER BY key LIMIT ?4";
  return read_requests(db.query(sql, first, last, query.expired_by, clamped(query.limit)));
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
    : db_(connection), name_(name), id_(db_.number("SELECT id FROM threads WHERE name = ?", name)) {}

std::int64_t ThreadRows::key(std::int64_t number) const {
  return (id_ << number_bits) + std::clamp<std::int64_t>(number, 0, max_number);
}
std::int64_t ThreadRows::last_key() const { return key(max_number); }

void ThreadRows::commit(const EncodedCommit& encoded) {
  const Commit& commit = encoded.commit;
  const std::int64_t head =
      db_.number("SELECT key FROM records WHERE key BETWEEN ? AND ? ORDER BY key DESC LIMIT 1", key(0), last_key());
  commit.check_head(head & max_number);
  if (!commit.records.empty() && commit.records.back().id >= max_number) {
    throw Error(Errc::invalid_input,
                concat("thread ", quote(name_), " has reached the limit of ", max_number, " records"));
  }
  if (commit.info) write_info(*commit.info);
  for (std::size_t index = 0; const Record& record : commit.records) {
    const auto [sum, state_sum] = encoded.record_checksums[index++];
    db_.run("INSERT OR REPLACE INTO records VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)", key(record.id), record.parent,
            record.step, name_of(record.source), record.graph_version, record.time, sum, record.body, record.trace,
            state_sum, record.state);
  }
  for (std::size_t index = 0; const auto& [text, sum] : encoded.request_texts)
    write_request(commit.requests[index++], text, sum);
  if (commit.drop_before > 0)
    db_.run("DELETE FROM records WHERE key >= ? AND key < ? AND source != 'effect'", key(0), key(commit.drop_before));
}

void ThreadRows::write_info(const ThreadInfo& info) {
  if (exists()) {
    return db_.run("UPDATE threads SET graph_version = ?, status = ?, error = ?, updated_at = ? WHERE id = ?",
                   info.graph_version, name_of(info.status), info.error, info.updated_at, id_);
  }
  db_.run("INSERT INTO threads VALUES (NULL, ?, ?, ?, ?, ?, ?, ?)", name_, info.graph, info.graph_version,
          name_of(info.status), info.error, info.created_at, info.updated_at);
  id_ = sqlite3_last_insert_rowid(db_.handle());
}

void ThreadRows::write_request(const Request& request, const std::string& text, std::int64_t sum) {
  db_.run(
      "INSERT INTO requests VALUES"
      " (1 + coalesce((SELECT key FROM requests WHERE key BETWEEN ?1 AND ?2 ORDER BY key DESC LIMIT 1), ?1), ?3, ?4, "
      "?5, ?6, ?7)"
      " ON CONFLICT (id) DO UPDATE SET is_open = ?4, checksum = ?6, request = ?7",
      key(0), last_key(), request.id, std::int64_t{request.status == RequestStatus::open}, request.expires_at, sum,
      text);
}

void ThreadRows::erase() {
  db_.run("DELETE FROM records WHERE key BETWEEN ? AND ?", key(0), last_key());
  db_.run("DELETE FROM requests WHERE key BETWEEN ? AND ?", key(0), last_key());
  db_.run("DELETE FROM threads WHERE id = ?", id_);
}

Record ThreadRows::read_record(const Rows& row, bool with_state) const {
  const std::optional<Source> source = parse_enum<Source>(row.text(3));
  Record record{.id = row.integer(0) & max_number,
                .parent = row.integer(1),
                .step = row.integer(2),
                .source = source.value_or(Source::task),
                .graph_version = static_cast<int>(row.integer(4)),
                .time = row.time(5),
                .state = std::string(with_state ? row.text(10) : ""),
                .body = std::string(row.text(7)),
                .trace = std::string(row.text(8))};
  if (!source || checksum(record) != row.integer(6) || (with_state && checksum({record.state}) != row.integer(9))) {
    report_damage(name_, record.id, "its checksum does not match");
  }
  return record;
}

StoredThread ThreadRows::load() {
  StoredThread stored{.info = select_threads(db_, {.thread = name_}).at(0)};
  // One scan backwards passes the unfinished step's records and then, unless there are forks, the whole lineage.
  Rows rows = db_.query("SELECT * FROM records WHERE key BETWEEN ? AND ? ORDER BY key DESC", key(0), last_key());
  std::optional<Record> head;
  while (!head && rows.next()) {
    Record record = read_record(rows, true);
    if (!stored.progress.empty() && record.id != stored.progress.back().id - 1)
      report_damage(name_, record.id + 1, "it is missing");
    if (record.is_checkpoint()) {
      head = std::move(record);
    } else {
      stored.progress.push_back(std::move(record));
    }
  }
  if (!head) report_damage(name_, 1, "it is missing");
  std::ranges::reverse(stored.progress);
  bool scanning = true;
  stored.lineage = trace_lineage(name_, head->id, [&](CheckpointId wanted) -> std::optional<Record> {
    if (head) return std::exchange(head, std::nullopt);
    scanning = scanning && rows.next() && rows.integer(0) == key(wanted);
    return scanning ? read_record(rows, true) : find_record(wanted);
  });
  stored.open_requests = requests({.open_only = true});
  return stored;
}

std::optional<Record> ThreadRows::find_record(CheckpointId id) {
  Rows row = db_.query("SELECT * FROM records WHERE key = ?", key(id));
  return row.next() ? std::optional(read_record(row, true)) : std::nullopt;
}

std::vector<Record> ThreadRows::lineage(CheckpointId checkpoint) {
  return trace_lineage(name_, checkpoint, [this](CheckpointId wanted) { return find_record(wanted); });
}

std::vector<Record> ThreadRows::records(Page page, bool checkpoints_only) {
  std::vector<Record> records;
  Rows rows = db_.query(
      "SELECT key, parent, step, source, graph_version, time, checksum, body, trace FROM records"
      " WHERE key >= ? AND key < ? AND (NOT ? OR source NOT IN ('task', 'effect')) ORDER BY key DESC LIMIT ?",
      key(0), page.before > 0 ? key(page.before) : last_key(), std::int64_t{checkpoints_only}, clamped(page.limit));
  while (rows.next()) records.push_back(read_record(rows, false));
  return records;
}

std::vector<Request> ThreadRows::requests(const RequestQuery& query) {
  return requests_between(db_, key(0), last_key(), query);
}

std::vector<ThreadInfo> select_threads(Connection& db, const ThreadQuery& query) {
  // Each form leads SQLite to its own index.
#define SELECT_THREADS(condition)                                   \
  "SELECT * FROM threads WHERE " condition                          \
  " AND (?2 IS NULL OR graph = ?2) AND (?3 IS NULL OR status = ?3)" \
  " AND (?4 IS NULL OR updated_at < ?4) ORDER BY id DESC LIMIT ?5 OFFSET ?6"
  const char* sql = query.thread ? SELECT_THREADS("name = ?1")
                    : query.status.value_or(Status::done) != Status::done
                        ? SELECT_THREADS("status != 'done' AND status = ?3")
                        : SELECT_THREADS("true");
#undef SELECT_THREADS
  const std::optional<std::string_view> wanted = query.status ? std::optional(name_of(*query.status)) : std::nullopt;
  Rows rows = db.query(sql, query.thread, query.graph, wanted, query.updated_before, clamped(query.limit),
                       clamped(query.offset));
  std::vector<ThreadInfo> threads;
  while (rows.next()) {
    const std::optional<Status> status = parse_enum<Status>(rows.text(4));
    if (!status)
      throw Error(Errc::damaged,
                  concat("the status of thread ", quote(rows.text(1)), " is damaged; restore it from a backup"));
    threads.push_back({std::string(rows.text(1)), std::string(rows.text(2)), static_cast<int>(rows.integer(3)), *status,
                       std::string(rows.text(5)), rows.time(6), rows.time(7)});
  }
  return threads;
}

std::vector<Request> select_requests(Connection& db, const RequestQuery& query) {
  if (!query.id)
    return query.thread ? ThreadRows(db, *query.thread).requests(query) : requests_between(db, 0, INT64_MAX, query);
  std::vector<Request> found =
      read_requests(db.query("SELECT id, checksum, request FROM requests WHERE id = ?", *query.id));
  std::erase_if(found, [&](const Request& request) { return !query.matches(request) || query.limit == 0; });
  return found;
}

}  // namespace stepgraph::detail
