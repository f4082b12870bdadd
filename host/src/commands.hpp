#pragma once

#include "invocation.hpp"

namespace stepgraph::host {

enum ExitCode { exit_ok = 0, exit_failed = 1, exit_bad_input = 2, exit_conflict = 3 };

[[nodiscard]] ExitCode exit_code_for(const Error& error);
void print_error(std::string_view message);
/// The flags of `run` that every graph has.
[[nodiscard]] std::vector<Flag> run_flags();

// run_commands.cpp
ExitCode run(Invocation& invocation);
ExitCode approve(Invocation& invocation);
ExitCode reject(Invocation& invocation);
ExitCode answer(Invocation& invocation);
ExitCode resume(Invocation& invocation);

// view_commands.cpp
ExitCode list_graphs(Invocation& invocation);
ExitCode draw(Invocation& invocation);
ExitCode list_pending(Invocation& invocation);
ExitCode list_threads(Invocation& invocation);
ExitCode show(Invocation& invocation);
ExitCode history(Invocation& invocation);
ExitCode trace(Invocation& invocation);
[[nodiscard]] std::string graph_usage(const AnyGraph& graph);

// eval_command.cpp
ExitCode eval(Invocation& invocation);

// server/serve.cpp
ExitCode serve(Invocation& invocation);

// upkeep_commands.cpp
ExitCode init(Invocation& invocation);
ExitCode remove_thread(Invocation& invocation);
ExitCode prune_threads(Invocation& invocation);
ExitCode backup(Invocation& invocation);
ExitCode migrate_database(Invocation& invocation);

}  // namespace stepgraph::host
