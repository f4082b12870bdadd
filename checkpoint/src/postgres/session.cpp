#include "session.hpp"

#include <boost/algorithm/string/replace.hpp>
#include <boost/algorithm/string/trim.hpp>
#include <boost/endian/conversion.hpp>
#include <thread>

namespace stepgraph::detail {
namespace {

using namespace std::chrono_literals;

constexpr int binary = 1;

class PostgresCursor final : public Cursor {
 public:
  PostgresCursor(PostgresSession& session, std::shared_ptr<PostgresSession::Result> result)
      : session_(session), result_(std::move(result)) {}

  bool next() override {
    if (!*result_) session_.finish();
    return ++row_ < PQntuples(result_->get());
  }
  [[nodiscard]] bool is_null(int column) const override { return PQgetisnull(result_->get(), row_, column) != 0; }
  [[nodiscard]] std::int64_t integer(int column) const override {
    std::uint64_t value = 0;
    for (const char byte : view(column)) value = value << 8U | static_cast<unsigned char>(byte);
    return static_cast<std::int64_t>(value);
  }
  [[nodiscard]] std::string_view view(int column) const override {
    return {PQgetvalue(result_->get(), row_, column),
            static_cast<std::size_t>(PQgetlength(result_->get(), row_, column))};
  }

 private:
  void close() override { delete this; }

  PostgresSession& session_;
  std::shared_ptr<PostgresSession::Result> result_;
  int row_ = -1;
};

/// Parameters in the binary format. Their types are left to the server, where every number is a BIGINT.
struct Bindings {
  explicit Bindings(std::span<const Parameter> parameters) : count(static_cast<int>(parameters.size())) {
    formats.fill(binary);
    for (std::size_t index = 0; index < parameters.size(); ++index) {
      if (const auto* number = std::get_if<std::int64_t>(&parameters[index].value)) {
        numbers.at(index) = boost::endian::native_to_big(*number);
        values.at(index) = reinterpret_cast<const char*>(&numbers.at(index));
        lengths.at(index) = sizeof *number;
      } else if (const auto* text = std::get_if<std::string_view>(&parameters[index].value)) {
        values.at(index) = text->empty() ? "" : text->data();
        lengths.at(index) = static_cast<int>(text->size());
      }
    }
  }

  static constexpr std::size_t most = 12;
  int count;
  std::array<std::int64_t, most> numbers{};
  std::array<const char*, most> values{};
  std::array<int, most> lengths{};
  std::array<int, most> formats{};
};

/// A pooler has given the transaction to a server connection with other prepared statements.
bool is_about_preparing(const std::string& state) { return state == "26000" || state == "42P05"; }

/// A lost connection, a shutdown, a deadlock, an idle timeout, too many connections, or a standby not yet promoted.
bool may_pass(const std::string& state) {
  return state.empty() || state.starts_with("08") || state.starts_with("57P") || state.starts_with("40") ||
         state == "25P03" || state == "53300" || state == "25006" || is_about_preparing(state);
}

}  // namespace

PGconn* PostgresSession::connection() {
  if (handle_) return handle_.get();
  // The URL comes last, so that its own settings win.
  constexpr std::array keys{
      "connect_timeout",           "keepalives_idle", "keepalives_interval", "tcp_user_timeout",
      "fallback_application_name", "dbname",          "client_encoding",     static_cast<const char*>(nullptr)};
  const std::array values{"10", "10", "5", "30000", "stepgraph", address_.url.c_str(), "UTF8", keys.back()};
  handle_.reset(PQconnectdbParams(keys.data(), values.data(), 1));
  statements_.clear();
  awaited_.clear();
  awaited_syncs_ = 0;
  check(PQstatus(handle_.get()) == CONNECTION_OK ? PQenterPipelineMode(handle_.get()) : 0);
  PQsetNoticeProcessor(handle_.get(), [](void* /*context*/, const char* /*notice*/) {}, nullptr);
  return handle_.get();
}

void PostgresSession::check(int succeeded) const {
  if (succeeded == 0) throw Fault{"", PQerrorMessage(handle_.get()), this};
}

PostgresSession::Statement PostgresSession::translate(std::string_view sql) const {
  std::string text(sql);
  std::ranges::replace(text, '?', '$');
  boost::replace_all(text, "main.", "\"main\".");
  boost::replace_all(text, "\"main\"", concat('"', address_.options.schema, '"'));
  boost::replace_all(text, "/*FOR UPDATE*/", locks_rows_ ? "FOR UPDATE" : "");
  // Named by its text, so that another client's statement of this name, met through a pooler, is the same one.
  return {concat("stepgraph_", std::hash<std::string>()(text)), text};
}

void PostgresSession::execute(Sql sql, std::span<const Parameter> parameters) {
  PGconn* const db = connection();
  auto known = statements_.find(sql.postgres);
  if (known == statements_.end()) {
    const Statement made = translate(sql.postgres);
    const bool is_new =
        std::ranges::none_of(statements_, [&](const auto& entry) { return entry.second.name == made.name; });
    if (prepares_ && is_new) {
      check(PQsendPrepare(db, made.name.c_str(), made.text.c_str(), 0, nullptr));
      awaited_.emplace_back();
    }
    known = statements_.emplace(sql.postgres, made).first;
  }
  const Bindings bound(parameters);
  awaited_.emplace_back();
  check(prepares_ ? PQsendQueryPrepared(db, known->second.name.c_str(), bound.count, bound.values.data(),
                                        bound.lengths.data(), bound.formats.data(), binary)
                  : PQsendQueryParams(db, known->second.text.c_str(), bound.count, nullptr, bound.values.data(),
                                      bound.lengths.data(), bound.formats.data(), binary));
}

Rows PostgresSession::open(Sql sql, std::span<const Parameter> parameters) {
  execute(sql, parameters);
  awaited_.back() = std::make_shared<Result>(nullptr, PQclear);
  return Rows(new PostgresCursor(*this, awaited_.back()));
}

void PostgresSession::finish() {
  PGconn* const db = connection();
  check(PQpipelineSync(db));
  for (++awaited_syncs_; awaited_syncs_ > 0;) {
    Result result(PQgetResult(db), PQclear);
    if (!result) {  // Between two statements' results.
      check(PQstatus(db) == CONNECTION_OK ? 1 : 0);
    } else if (PQresultStatus(result.get()) == PGRES_PIPELINE_SYNC) {
      --awaited_syncs_;
    } else if (PQresultStatus(result.get()) == PGRES_FATAL_ERROR) {
      // The details are left out, since they may quote a row.
      const char* state = PQresultErrorField(result.get(), PG_DIAG_SQLSTATE);
      const char* message = PQresultErrorField(result.get(), PG_DIAG_MESSAGE_PRIMARY);
      throw Fault{state != nullptr ? state : "", message != nullptr ? message : PQerrorMessage(db), this};
    } else {
      if (awaited_.front()) *awaited_.front() = std::move(result);
      awaited_.pop_front();
    }
  }
  ++exchanges_;
}

void PostgresSession::tune(bool is_durable) {
  // Every statement is written for an index. A plan that was made while a table was small must use it too.
  run("SELECT set_config('plan_cache_mode', 'force_generic_plan', true), set_config('enable_seqscan', 'off', true),"
      " set_config('jit', 'off', true), set_config('idle_in_transaction_session_timeout', ?1, true),"
      " set_config('synchronous_commit', coalesce(?2, nullif(current_setting('synchronous_commit'), 'off'), 'on'), "
      "true)",
      std::to_string(address_.options.lease / 1ms), is_durable ? std::nullopt : std::optional<std::string_view>("off"));
}

void PostgresSession::abandon() noexcept {
  PGconn* const db = handle_.get();
  awaited_.emplace_back();
  ++awaited_syncs_;
  if (PQsendQueryParams(db, "ROLLBACK", 0, nullptr, nullptr, nullptr, nullptr, binary) == 0 || PQpipelineSync(db) == 0)
    handle_.reset();
}

void PostgresSession::persist(const std::function<void()>& attempt, Duration patience) {
  const auto deadline = std::chrono::steady_clock::now() + patience;
  for (int tries = 0;; ++tries) {
    try {
      return attempt();
    } catch (const Fault& fault) {
      handle_.reset();
      if (fault.session != this) throw;  // It is of another database, whose call surrounds this one.
      const bool was_preparing = is_about_preparing(fault.state) && std::exchange(prepares_, false);
      // Two processes that make the same thread at once: the next try finds it.
      const bool lost_a_race = fault.state == "23505" && tries < 10;
      if (!was_preparing && !lost_a_race && (!may_pass(fault.state) || std::chrono::steady_clock::now() >= deadline))
        throw Error(Errc::storage, "PostgreSQL: " + boost::trim_copy(fault.message));
      std::this_thread::sleep_for(std::min(tries * tries * 5ms, 500ms));
    } catch (...) {
      abandon();
      throw;
    }
  }
}

}  // namespace stepgraph::detail
