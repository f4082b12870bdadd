#pragma once

#include <boost/describe/enum.hpp>
#include <exception>
#include <map>
#include <stdexcept>
#include <string>
#include <string_view>
#include <type_traits>

namespace stepgraph {

/// What went wrong, for programs to branch on.
enum class Errc {
  invalid_graph,       ///< `compile` found problems, or a node asks for what the graph cannot give.
  invalid_input,       ///< An argument or input file is wrong. Nothing was changed.
  invalid_value,       ///< A value cannot be stored, or does not fit its field.
  not_found,           ///< No such thread, checkpoint or request.
  unknown_node,        ///< A route or `as_node` names no node.
  ambiguous_update,    ///< `update_state` needs `as_node`.
  busy,                ///< Another run holds the thread.
  stale,               ///< The request or thread changed since the caller saw it.
  already_decided,     ///< The request was decided before, or has expired.
  in_doubt,            ///< An effect may or may not have happened, and a person must say which.
  graph_mismatch,      ///< The thread was stored by a graph that this one cannot continue.
  node_failed,         ///< A node, router or reducer threw.
  conflicting_writes,  ///< Two tasks of a step set the same field.
  recursion_limit,
  timeout,
  cancelled,
  limit_exceeded,
  storage,  ///< The database refused a read or a write.
  damaged,  ///< Stored bytes are not what was written.
};
BOOST_DESCRIBE_ENUM(Errc, invalid_graph, invalid_input, invalid_value, not_found, unknown_node, ambiguous_update, busy,
                    stale, already_decided, in_doubt, graph_mismatch, node_failed, conflicting_writes, recursion_limit,
                    timeout, cancelled, limit_exceeded, storage, damaged)

/// How a call on a graph or a database fails. `what()` says where, what, and what to do next.
class Error : public std::runtime_error {
 public:
  /// Where a run failed. Empty for a call that was refused before anything ran.
  struct Origin {
    std::string thread{};
    std::string node{};  ///< The path through subgraphs, such as "billing/pay".
    std::exception_ptr cause{};
    std::map<std::string, std::string> partial{};
  };

  Error(Errc code, const std::string& message) : std::runtime_error(message), code_(code) {}
  Error(Errc code, const std::string& message, Origin origin)
      : std::runtime_error(message), code_(code), origin_(std::move(origin)) {}

  [[nodiscard]] Errc code() const noexcept { return code_; }
  [[nodiscard]] const std::string& thread() const noexcept { return origin_.thread; }
  [[nodiscard]] const std::string& node() const noexcept { return origin_.node; }
  /// The exception that the node threw, if any.
  [[nodiscard]] std::exception_ptr cause() const noexcept { return origin_.cause; }
  /// As `ThreadState::partial`.
  [[nodiscard]] const std::map<std::string, std::string>& partial() const noexcept { return origin_.partial; }

 private:
  Errc code_;
  Origin origin_;
};

/// Throw this from an effect or an approved node to say that it certainly did not happen, so that it may run again.
class NotDone : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

/// Joins text and numbers, for messages.
template <class... Parts>
std::string concat(const Parts&... parts) {
  std::string text;
  const auto add = [&text]<class Part>(const Part& part) {
    if constexpr (std::is_integral_v<Part> && !std::is_same_v<Part, char>) {
      text += std::to_string(part);
    } else {
      text += part;
    }
  };
  (add(parts), ...);
  return text;
}

/// `text` in double quotes, for messages.
inline std::string quote(std::string_view text) { return concat('"', text, '"'); }

/// The items of a range of strings, with `separator` between them.
template <class Range>
std::string join(const Range& items, std::string_view separator = ", ") {
  std::string text;
  std::string_view gap;
  for (const auto& item : items) {
    (text += gap) += item;
    gap = separator;
  }
  return text;
}

}  // namespace stepgraph
