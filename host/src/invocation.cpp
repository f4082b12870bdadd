#include "invocation.hpp"

#include <boost/algorithm/string/replace.hpp>
#include <iostream>
#include <stepgraph/detail/text.hpp>
#include <stepgraph/detail/typed_text.hpp>

#include "interruption.hpp"
#include "server/run_record.hpp"

namespace stepgraph::host {
namespace {

std::string shell_word(const std::string& word) {
  const auto is_plain = [](unsigned char c) {
    return std::isalnum(c) != 0 || std::string_view("_-./:=@+,").find(static_cast<char>(c)) != std::string_view::npos;
  };
  return !word.empty() && std::ranges::all_of(word, is_plain)
             ? word
             : concat('\'', boost::replace_all_copy(word, "'", R"('\'')"), '\'');
}

/// A graph's own section lies over `input`.
std::map<std::string, Json> configured_inputs(const Config& config, const std::vector<detail::HostedGraph>& graphs) {
  std::map<std::string, Json> inputs = config.settings().graphs;
  for (const auto& [field, value] : config.settings().input) {
    bool taken = false;
    for (const detail::HostedGraph& hosted : graphs) {
      if (!hosted.graph.input_schema().at("properties").as_object().contains(field)) continue;
      Json& input = inputs.emplace(hosted.graph.name(), JsonObject{}).first->second;
      if (input.is_object()) input.get_object().emplace(field, value);
      taken = true;
    }
    if (!taken) bad_usage(concat("no graph takes ", quote(field), ", which is under `input`"));
  }
  for (auto& [name, input] : inputs) {
    const AnyGraph& graph = graph_named(graphs, name).graph;
    (void)graph.parse_input(input = interpret(input, graph.input_schema(), config.folder(), true));
  }
  return inputs;
}

}  // namespace

Invocation::Invocation(std::string program, const Config& config, const std::vector<detail::HostedGraph>& graphs,
                       Arguments arguments)
    : program_(std::move(program)), config_(config), graphs_(graphs), arguments_(std::move(arguments)) {
  try {
    default_inputs_ = configured_inputs(config, graphs);
  } catch (const Error& error) {
    bad_usage(concat(arguments_.text("config").value_or(""), ": ", error.what()));
  }
  if (auto given = arguments_.object("configurable")) configurable_ = std::move(*given);
  const std::string& configured = config.settings().db;
  location_ = arguments_.text("db").value_or(configured.empty() ? "stepgraph.db" : configured);
  if (location_.empty()) bad_usage("--db must be the path of a SQLite file, or a PostgreSQL URL");
}

JsonObject Invocation::default_input(const std::string& graph) const {
  return default_inputs_.contains(graph) ? default_inputs_.at(graph).as_object() : JsonObject{};
}

const detail::HostedGraph* Invocation::find_graph(const std::string& name) const {
  const auto found =
      std::ranges::find(graphs_, name, [](const detail::HostedGraph& hosted) { return hosted.graph.name(); });
  return found == graphs_.end() ? nullptr : &*found;
}

const detail::HostedGraph& graph_named(const std::vector<detail::HostedGraph>& graphs, const std::string& name) {
  std::vector<std::string> names;
  for (const detail::HostedGraph& hosted : graphs) {
    if (hosted.graph.name() == name) return hosted;
    names.push_back(hosted.graph.name());
  }
  throw Error(Errc::not_found, concat("there is no graph ", quote(name), "; this program has: ", join(names)));
}

detail::HostedGraph Invocation::stored_graph(const std::string& name) {
  detail::HostedGraph hosted = graph_named(graphs_, name);
  const std::shared_ptr<Store> store = database(true).store();
  hosted.graph = hosted.graph.with_storage(database_, store);
  hosted.run = run_options(hosted);
  return hosted;
}

RunOptions Invocation::run_options(const detail::HostedGraph& hosted) const {
  RunOptions run = hosted.run;
  if (!run.stop.stop_possible()) run.stop = stop_on_interrupt();
  run.configurable = Order{.configurable = configurable_}.configurable_over(run.configurable);
  if (const auto limit = arguments_.count("recursion-limit")) run.recursion_limit = static_cast<std::int64_t>(*limit);
  if (const auto deadline = arguments_.duration("deadline")) run.deadline = deadline;
  return run;
}

detail::HostedGraph Invocation::graph_of_thread(const std::string& thread) {
  return stored_graph(find_thread(database(), thread).graph);
}

Database& Invocation::database(bool create) {
  if (!database_) database_ = open_database(location_, create);
  return *database_;
}

Checkpointer& Invocation::database_or_empty() {
  if (database_ || is_url(location_) || std::filesystem::exists(location_)) return database();
  std::cerr << for_terminal(concat("There is no database at ", location_, " yet.\n"));
  empty_ = memory_checkpointer();
  return *empty_;
}

std::string Invocation::command_line(std::string_view command, const std::vector<std::string>& operands) const {
  std::string line = concat(shell_word(program_), ' ', command);
  for (const std::string& operand : operands) line += ' ' + shell_word(operand);
  for (const char* flag : {"db", "config", "profile"}) {
    if (const auto value = arguments_.text(flag))
      line += concat(" --", flag, ' ', shell_word(without_password(*value)));
  }
  return line;
}

void Invocation::print(const Json& json, const std::function<std::string()>& text) const {
  std::cout << (wants_json() ? JsonWriter().value(json, JsonPath::envelope()).take() + '\n' : for_terminal(text()))
            << std::flush;
}

std::string for_terminal(std::string_view text) {
  std::string safe;
  for (std::size_t end = 0; (end = text.find('\n')) != std::string_view::npos; text.remove_prefix(end + 1)) {
    safe += one_line(text.substr(0, end)) + '\n';
  }
  return safe + one_line(text);
}

}  // namespace stepgraph::host
