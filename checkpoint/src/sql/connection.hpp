#pragma once

#include <stepgraph/database.hpp>
#include <variant>

namespace stepgraph::detail {

inline constexpr std::int64_t format_version = 1;

/// A statement, as literals. `?1` is a parameter, `main.` stands for the schema, and `/*FOR UPDATE*/` counts where
/// there are row locks. Most serve both databases.
struct Sql {
  Sql(const char* both) : sqlite(both), postgres(both) {}  // NOLINT(google-explicit-constructor)
  Sql(const char* for_sqlite, const char* for_postgres) : sqlite(for_sqlite), postgres(for_postgres) {}

  const char* sqlite;
  const char* postgres;
};

/// Text is not copied, so it must outlive the rows.
struct Parameter {
  // NOLINTBEGIN(google-explicit-constructor)
  Parameter(std::int64_t number) : value(number) {}
  Parameter(std::string_view text) : value(text) {}
  Parameter(const std::string& text) : value(std::string_view(text)) {}
  Parameter(Time time) : value(time.time_since_epoch().count()) {}
  template <class T>
  Parameter(const std::optional<T>& given) : value(given ? Parameter(*given).value : Value()) {}
  // NOLINTEND(google-explicit-constructor)

  bool operator==(const Parameter&) const = default;

  using Value = std::variant<std::monostate, std::int64_t, std::string_view>;
  Value value;
};

class Cursor {
 public:
  virtual bool next() = 0;
  [[nodiscard]] virtual bool is_null(int column) const = 0;
  [[nodiscard]] virtual std::int64_t integer(int column) const = 0;
  [[nodiscard]] virtual std::string_view view(int column) const = 0;
  [[nodiscard]] std::string text(int column) const { return std::string(view(column)); }
  [[nodiscard]] Time time(int column) const { return Time(Duration(integer(column))); }

  struct Closer {
    void operator()(Cursor* cursor) const { cursor->close(); }
  };

 protected:
  ~Cursor() = default;
  virtual void close() = 0;
};
using Rows = std::unique_ptr<Cursor, Cursor::Closer>;

/// One connection, for one thread at a time.
class Connection {
 public:
  virtual ~Connection() = default;

  /// The statement may not be run until its rows are first read.
  template <class... Parameters>
  [[nodiscard]] Rows query(Sql sql, const Parameters&... parameters) {
    return open(sql, std::array<Parameter, sizeof...(Parameters)>{parameters...});
  }
  /// A failure may be reported by a later call in the same transaction.
  template <class... Parameters>
  void run(Sql sql, const Parameters&... parameters) {
    execute(sql, std::array<Parameter, sizeof...(Parameters)>{parameters...});
  }
  /// The first column of the first row, or 0 if there is no row.
  template <class... Parameters>
  [[nodiscard]] std::int64_t number(Sql sql, const Parameters&... parameters) {
    const Rows rows = query(sql, parameters...);
    return rows->next() ? rows->integer(0) : 0;
  }

  virtual Rows open(Sql sql, std::span<const Parameter> parameters) = 0;
  virtual void execute(Sql sql, std::span<const Parameter> parameters) = 0;
};

[[nodiscard]] inline std::int64_t clamped(std::size_t count) {
  return static_cast<std::int64_t>(std::min<std::size_t>(count, INT64_MAX));
}

}  // namespace stepgraph::detail
