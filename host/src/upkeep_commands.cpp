#include <fstream>
#include <stepgraph/sqlite.hpp>

#include "commands.hpp"

namespace stepgraph::host {

ExitCode init(Invocation& invocation) {
  invocation.database(true);
  const std::string path = valid_utf8(invocation.database_location());
  const std::string file = "stepgraph.yaml";
  const Arguments& arguments = invocation.arguments();
  const bool writes = !invocation.starter_config.empty() && !arguments.has("config") && !arguments.has("db") &&
                      !std::filesystem::exists(file);
  if (writes) {
    if (!(std::ofstream(file) << invocation.starter_config << std::flush))
      throw Error(Errc::storage, "cannot write " + file);
    const Config written = Config::load(file);
    for (const std::filesystem::path& folder : written.settings().serve.folders) create_directories(folder);
  }
  invocation.print(JsonObject{{"db", path}, {"config", writes ? Json(file) : Json()}}, [&] {
    if (!writes) return concat(path, " is ready. To see what can run:\n  ", invocation.command_line("graphs"), '\n');
    return concat(path, " is ready. Read and edit ", file, ", and then:\n  ", invocation.command_line("serve"),
                  " --config ", file, '\n');
  });
  return exit_ok;
}

ExitCode remove_thread(Invocation& invocation) {
  const std::string& thread = invocation.operand(0);
  delete_thread(invocation.database(), thread);
  invocation.print(JsonObject{{"deleted", thread}}, [&] { return concat("Deleted thread ", thread, ".\n"); });
  return exit_ok;
}

ExitCode prune_threads(Invocation& invocation) {
  const Arguments& arguments = invocation.arguments();
  PruneOptions options{.keep_threads = arguments.count("keep"),
                       .keep_checkpoints = arguments.count("keep-checkpoints"),
                       .graph = arguments.text("graph")};
  if (const auto age = arguments.duration("older-than")) options.stopped_before = system_time() - *age;
  if (!options.stopped_before && !options.keep_threads && !options.keep_checkpoints) {
    bad_usage("say what to prune with --older-than AGE, --keep THREADS or --keep-checkpoints N");
  }
  const Pruned pruned = prune(invocation.database(), options);
  invocation.print(to_json(pruned), [&] {
    return concat("Threads deleted: ", pruned.deleted, ". Threads trimmed: ", pruned.trimmed, ".\n");
  });
  return exit_ok;
}

ExitCode backup(Invocation& invocation) {
  if (is_url(invocation.database_location())) bad_usage("backup is for SQLite; back up PostgreSQL with pg_dump");
  sqlite(invocation.database_location(), {.create = false})->backup(invocation.operand(0));
  const std::string path = valid_utf8(invocation.operand(0));
  invocation.print(JsonObject{{"backup", path}}, [&] { return concat("Wrote ", path, ".\n"); });
  return exit_ok;
}

ExitCode migrate_database(Invocation& invocation) {
  const std::optional<std::string> from = invocation.arguments().text("from");
  const std::optional<std::string> to = invocation.arguments().text("to");
  if (!from || !to) bad_usage("name the two databases with --from and --to");
  const std::shared_ptr<Database> source = open_database(*from, false);
  const RowCounts counts = migrate(*source, *open_database(*to, true));
  invocation.print(to_json(counts), [&] {
    return concat("Copied and verified ", counts.at("threads"), " threads, ", counts.at("requests"), " requests and ",
                  counts.at("items"), " stored items. ", without_password(*from), " is as it was; use only ",
                  without_password(*to), " from now on.\n");
  });
  return exit_ok;
}

}  // namespace stepgraph::host
