#include <iostream>
#include <stepgraph/detail/text.hpp>

#include "commands.hpp"
#include "graph_input.hpp"

namespace stepgraph {
namespace host {
namespace {

using Takes = Flag::Takes;

struct Command {
  std::string_view name;
  std::vector<std::string_view> operands;
  std::string_view options;
  std::string_view purpose;
  ExitCode (*perform)(Invocation&);
  std::vector<Flag> flags{};
};

template <class T>
std::vector<T> operator+(std::vector<T> list, const std::vector<T>& more) {
  list.insert(list.end(), more.begin(), more.end());
  return list;
}

const std::vector<Flag> common{
    {"db"}, {"config"}, {"profile"}, {"json", Takes::nothing}, {"help", Takes::nothing}, {"version", Takes::nothing}};
const std::vector<Flag> running{{"configurable"}, {"recursion-limit"}, {"deadline"}};
const std::vector<Flag> starting = running + std::vector<Flag>{{"input"}, {"thread"}};

std::vector<Command> thread_commands() {
  const std::vector<Flag> deciding = running + std::vector<Flag>{{"by"}, {"comment"}};
  const std::vector<Flag> paging{{"limit"}, {"before"}};
  return {
      {"graphs", {}, "", "List the graphs and their flags", list_graphs},
      {"draw", {"GRAPH"}, "[--format mermaid|dot]", "Draw a graph", draw, {{"format"}}},
      {"run", {"GRAPH"}, "[--FIELD VALUE]... [--input JSON|@FILE] [--thread ID]", "Start a run", run, starting},
      {"pending", {}, "", "List the requests that wait for a person", list_pending},
      {"approve",
       {"REQUEST"},
       "[--by NAME] [--comment TEXT] [--set /POINTER=VALUE]...",
       "Open a gate and run on",
       approve,
       deciding + std::vector<Flag>{{"set", Takes::values}}},
      {"reject", {"REQUEST"}, "[--by NAME] [--comment TEXT]", "Refuse a request", reject, deciding},
      {"answer",
       {"REQUEST", "JSON"},
       "[--by NAME] [--comment TEXT]",
       "Answer a question, or settle a doubt",
       answer,
       deciding},
      {"resume",
       {"THREAD"},
       "| --all",
       "Go on after a crash, failure or cancel; passes no gate",
       resume,
       running + std::vector<Flag>{{"all", Takes::nothing}}},
      {"threads",
       {},
       "[--status S] [--graph G] [--older-than AGE] [--limit N] [--offset N]",
       "List threads, newest first",
       list_threads,
       {{"status"}, {"graph"}, {"older-than"}, {"limit"}, {"offset"}}},
      {"show",
       {"THREAD"},
       "[--checkpoint ID]",
       "Show a thread's state, requests and decisions",
       show,
       {{"checkpoint"}}},
      {"history",
       {"THREAD"},
       "[--limit N] [--before ID]",
       "List a thread's checkpoints and decisions",
       history,
       paging},
      {"trace", {"THREAD"}, "[--limit N] [--before ID]", "List each attempt at each node", trace, paging},
  };
}

std::vector<Command> commands() {
  return thread_commands() +
         std::vector<Command>{
             {"eval",
              {"GRAPH", "DATASET"},
              "[--node NODE] [--baseline FILE] [--min-pass PERCENT] [--judge MODEL] [--concurrency N] [--out FILE]",
              "Score a graph on cases in JSON lines",
              eval,
              running + std::vector<Flag>{{"node"}, {"baseline"}, {"min-pass"}, {"judge"}, {"concurrency"}, {"out"}}},
             {"serve",
              {},
              "[--host H] [--port N] [--new-key]",
              "Serve the API, the web page and the schedules",
              serve,
              {{"host"}, {"port"}, {"new-key", Takes::nothing}}},
             {"init", {}, "", "Create the database and, if there is none, a configuration", init},
             {"delete", {"THREAD"}, "", "Remove all that is stored of a thread", remove_thread},
             {"prune",
              {},
              "[--older-than AGE] [--keep N] [--keep-checkpoints N] [--graph G]",
              "Remove old threads and checkpoints",
              prune_threads,
              {{"older-than"}, {"keep"}, {"keep-checkpoints"}, {"graph"}}},
             {"backup", {"FILE"}, "", "Copy the database, while runs go on", backup},
             {"migrate",
              {},
              "--from DB --to DB",
              "Copy everything to an empty database, and verify it",
              migrate_database,
              {{"from"}, {"to"}}},
         };
}

std::string synopsis(const Command& command) {
  return concat(command.name, command.operands.empty() ? "" : " ", join(command.operands, " "),
                command.options.empty() ? "" : " ", command.options);
}

std::string usage(const std::string& program) {
  std::string text =
      concat("Usage: ", program, " COMMAND [--db PATH|URL] [--config FILE] [--profile NAME] [--json]\n\n");
  for (const Command& command : commands()) text += concat("  ", synopsis(command), "\n      ", command.purpose, '\n');
  return text +
         "\nCommands that run a graph also take --configurable JSON|@FILE, --recursion-limit N and --deadline AGE.\n"
         "An AGE is like 90s, 30m, 12h or 7d.\n";
}

int dispatch(const std::string& program, const Config& config, const std::vector<detail::HostedGraph>& graphs,
             const Arguments& outline, const std::vector<std::string>& tokens, std::string_view starter_config) {
  const std::vector<std::string>& words = outline.words();
  if (outline.has("version")) return std::cout << "stepgraph " STEPGRAPH_VERSION "\n", exit_ok;
  if (words.empty() && !outline.has("help")) return std::cerr << usage(program), exit_bad_input;
  if (words.empty() || words[0] == "help" || words[0] == "-h") return std::cout << usage(program), exit_ok;

  const std::vector<Command> all = commands();
  const auto command = std::ranges::find(all, words[0], &Command::name);
  if (command == all.end()) bad_usage(concat("there is no command ", quote(words[0]), "; see ", program, " --help"));
  const AnyGraph* graph = command->name == "run" && words.size() > 1 ? &graph_named(graphs, words[1]).graph : nullptr;
  const std::string command_usage = concat("Usage: ", program, ' ', synopsis(*command));
  if (outline.has("help")) {
    std::cout << command_usage << '\n'
              << command->purpose << ".\n"
              << (graph != nullptr ? '\n' + graph_usage(*graph) : "");
    return exit_ok;
  }

  Arguments arguments(
      tokens, common + command->flags + (graph != nullptr ? input_flags(*graph, run_flags()) : std::vector<Flag>{}));
  const std::size_t wanted = command->name == "resume" && arguments.has("all") ? 0 : command->operands.size();
  if (arguments.words().size() > wanted + 1)
    bad_usage(concat("unexpected ", quote(arguments.words()[wanted + 1]), '\n', command_usage));
  if (arguments.words().size() < wanted + 1)
    bad_usage(concat(command->operands[arguments.words().size() - 1], " is missing\n", command_usage));
  Invocation invocation(program, config, graphs, std::move(arguments));
  invocation.starter_config = starter_config;
  return command->perform(invocation);
}

/// For a command that could have used the folder's configuration, and was not told to. Otherwise empty.
std::string config_hint(const Arguments& outline, std::string_view command) {
  std::error_code unreadable;
  const bool applies = !outline.words().empty() && outline.words()[0] == command && !outline.has("config") &&
                       !outline.has("help") && std::filesystem::exists("stepgraph.yaml", unreadable);
  return applies ? "hint: stepgraph.yaml is not read unless you add --config stepgraph.yaml\n" : "";
}

}  // namespace

std::vector<Flag> run_flags() { return common + starting; }

void print_error(std::string_view message) { std::cerr << "error: " << for_terminal(message) << '\n'; }

ExitCode exit_code_for(const Error& error) {
  switch (error.code()) {
    case Errc::invalid_input:
    case Errc::invalid_value:
    case Errc::not_found:
    case Errc::graph_mismatch:
    case Errc::limit_exceeded:
    case Errc::damaged: return exit_bad_input;
    case Errc::busy:
    case Errc::stale:
    case Errc::already_decided:
    case Errc::in_doubt: return exit_conflict;
    default: return exit_failed;
  }
}

}  // namespace host

std::vector<detail::HostedGraph> Host::build_graphs(const Config& config) const {
  std::vector<detail::HostedGraph> graphs;
  for (const auto& build : builders_) {
    const std::string& name = graphs.emplace_back(build(config)).graph.name();
    if (&host::graph_named(graphs, name) != &graphs.back())
      throw Error(Errc::invalid_graph, concat("two graphs are named ", quote(name)));
  }
  return graphs;
}

int Host::main(int argc, const char* const* argv) const {
  const std::vector<std::string> tokens(argv + 1, argv + argc);
  std::string hint;
  const auto fail = [&](const Error& error) {
    host::print_error(error.what());
    if (host::exit_code_for(error) == host::exit_bad_input) std::cerr << hint;
    if (std::ranges::find(tokens, "--json") != tokens.end()) {
      std::cout << dump_json(JsonObject{{"error", valid_utf8(error.what())}, {"code", name_of(error.code())}}) << '\n';
    }
    return host::exit_code_for(error);
  };
  try {
    // Which flags exist depends on the command and its graph, so those are found first.
    const host::Arguments outline(tokens, host::run_flags(), true);
    hint = host::config_hint(outline, "run");
    std::cerr << host::config_hint(outline, "serve");
    const Config config = Config::load(outline.text("config").value_or(""), outline.text("profile").value_or(""));
    config.use_log();
    return host::dispatch(argv[0], config, build_graphs(config), outline, tokens, starter_config_);
  } catch (const Error& error) {
    return fail(error);
  } catch (const std::exception& error) {
    // Runs wrap what their nodes throw, so this came from reading the input.
    return fail(Error(Errc::invalid_input, error.what()));
  }
}

}  // namespace stepgraph
