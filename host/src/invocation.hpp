#pragma once

#include <stepgraph/host.hpp>

#include "arguments.hpp"
#include "databases.hpp"

namespace stepgraph::host {

/// One use of the command line: its arguments, its configuration and its database.
class Invocation {
 public:
  Invocation(std::string program, const Config& config, const std::vector<detail::HostedGraph>& graphs,
             Arguments arguments);

  [[nodiscard]] const Config& config() const { return config_; }
  [[nodiscard]] const Arguments& arguments() const { return arguments_; }
  /// The command's own operands, from 0.
  [[nodiscard]] const std::string& operand(std::size_t index) const { return arguments_.words().at(index + 1); }
  /// What the configuration gives a graph as its input.
  [[nodiscard]] JsonObject default_input(const std::string& graph) const;
  /// What `--configurable` gives, or null.
  [[nodiscard]] const Json& configurable() const { return configurable_; }
  [[nodiscard]] bool wants_json() const { return arguments_.has("json"); }

  [[nodiscard]] const std::vector<detail::HostedGraph>& graphs() const { return graphs_; }
  [[nodiscard]] const detail::HostedGraph* find_graph(const std::string& name) const;
  /// The graph's own, with this command's limits and Ctrl-C.
  [[nodiscard]] RunOptions run_options(const detail::HostedGraph& hosted) const;
  /// The graph of this name, on the database.
  [[nodiscard]] detail::HostedGraph stored_graph(const std::string& name);
  [[nodiscard]] detail::HostedGraph graph_of_thread(const std::string& thread);

  /// A path or a URL, with no password.
  [[nodiscard]] std::string database_location() const { return without_password(location_); }
  /// Throws `Errc::not_found` if there is none and `create` is false.
  Database& database(bool create = false);
  [[nodiscard]] std::shared_ptr<Database> shared_database() { return database(true), database_; }
  /// For listings, to which a database that nothing has created yet is empty.
  Checkpointer& database_or_empty();

  std::string_view starter_config;

  /// A command to type next, with this one's `--db` and `--config`.
  [[nodiscard]] std::string command_line(std::string_view command, const std::vector<std::string>& operands = {}) const;
  /// Prints `json` under `--json`, and otherwise the text for people.
  void print(const Json& json, const std::function<std::string()>& text) const;

 private:
  std::string program_;
  const Config& config_;
  const std::vector<detail::HostedGraph>& graphs_;
  Arguments arguments_;
  std::map<std::string, Json> default_inputs_;
  Json configurable_;
  std::string location_;
  std::shared_ptr<Database> database_;
  std::shared_ptr<Checkpointer> empty_;
};

/// Throws `Errc::not_found`, listing the graphs.
[[nodiscard]] const detail::HostedGraph& graph_named(const std::vector<detail::HostedGraph>& graphs,
                                                     const std::string& name);

/// `text` with nothing in it that a terminal would obey, line breaks aside.
[[nodiscard]] std::string for_terminal(std::string_view text);

}  // namespace stepgraph::host
