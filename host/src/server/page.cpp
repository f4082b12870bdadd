#include <stepgraph/operations.hpp>

#include "service.hpp"

namespace stepgraph::host {
namespace {

namespace fs = std::filesystem;

const std::map<std::string_view, std::string_view>& assets() {
  static const std::map<std::string_view, std::string_view> files{
#include "web.inc"
  };
  return files;
}

/// Empty for a kind of file that is never served.
std::string_view type_of(const fs::path& file, bool is_ours) {
  const fs::path extension = file.extension();
  if (extension == ".html") return "text/html; charset=utf-8";
  if (extension == ".md" || extension == ".txt" || extension == ".csv") return "text/plain; charset=utf-8";
  return !is_ours ? "" : extension == ".css" ? "text/css" : "text/javascript";
}

void serve_asset(Call& call) {
  const std::string name = call.ids.empty() ? "index.html" : call.ids[0];
  if (!assets().contains(name)) throw Refusal(404, "there is no such file");
  call.exchange.reply_headers = {
      {"Content-Security-Policy",
       "default-src 'none'; script-src 'self'; style-src 'self'; connect-src 'self'; frame-src 'self'; "
       "base-uri 'none'; form-action 'none'; frame-ancestors 'none'; require-trusted-types-for 'script'"},
      {"Referrer-Policy", "no-referrer"}};
  call.exchange.reply(200, std::string(assets().at(name)), type_of(name, true));
}

/// The reports and orders that a thread's state names as its results.
std::vector<fs::path> files_of(const Service& service, const detail::Listing& thread) {
  const ServedGraph* served = service.graph_of(thread);
  if (served == nullptr || served->file_fields.empty() || thread.info.status == Status::unused) return {};
  const Json values = read_thread(*service.database, thread.info.thread).values;
  std::vector<fs::path> files;
  for (const std::string& name : served->file_fields) {
    const Json& value = member(values, name);
    for (const Json& item : value.is_array() ? value.get_array() : JsonArray(1, value)) {
      if (item.is_string() && !type_of(item.get_string().c_str(), false).empty())
        files.emplace_back(item.get_string().c_str());
    }
  }
  return files;
}

void list_reports(Call& call) {
  constexpr std::size_t threads_looked_at = 2000;
  std::vector<detail::Listing> threads;
  if (const std::string one = call.query("thread_id"); !one.empty()) {
    threads = {call.service.listing(one)};
  } else {
    call.service.database->read([&](Catalog& catalog) { threads = catalog.listings(0, true, threads_looked_at); });
  }
  JsonArray reports;
  Window window(call.body, 30);
  for (auto thread = threads.begin(); thread != threads.end() && !window.is_full(); ++thread) {
    JsonArray names;
    for (const fs::path& file : files_of(call.service, *thread)) names.emplace_back(file.filename().string());
    if (!names.empty() && window.admits())
      reports.push_back(JsonObject{{"thread_id", thread->info.thread},
                                   {"graph", thread->info.graph},
                                   {"created_at", api_time(thread->info.created_at)},
                                   {"files", std::move(names)}});
  }
  call.reply(reports);
}

void link_file(Call& call) {
  const std::vector<fs::path> files = files_of(call.service, call.service.listing(call.ids[0]));
  const auto file = std::ranges::find(files, fs::path(call.ids[1]), &fs::path::filename);
  if (file == files.end()) throw Error(Errc::not_found, concat("the thread has no file ", quote(call.ids[1])));
  call.reply(JsonObject{{"url", "files/" + call.service.tickets.issue(*file)}});
}

void serve_file(Call& call) {
  const fs::path file = call.service.tickets.redeem(call.ids[0]);
  std::string content = read_text_file(file);
  // Sandboxed, a report can run no script and reach nothing of the page's.
  call.exchange.reply_headers = {
      {"Content-Security-Policy", "sandbox; default-src 'none'; style-src 'unsafe-inline'; frame-ancestors 'self'"}};
  call.exchange.reply(200, std::move(content), type_of(file, false));
}

/// What a step changed, with long values cut short.
JsonObject changes_of(const StepReport& step) {
  constexpr std::size_t max_bytes = 600;
  JsonObject changes;
  const auto add = [&](std::string_view name, std::string_view how, const Json& value) {
    const std::string text = stored_text(value);
    changes[name] = concat(how, text.size() > max_bytes ? valid_utf8(text.substr(0, max_bytes)) + "…" : text);
  };
  if (step.changes.is_array()) {
    for (const Json& change : step.changes.get_array())
      add(change.at(1).as_string(), change.at(0) == "set" ? "" : "+ ", change.at(2));
  } else {
    for (const TraceEntry& attempt : step.attempts) {
      for (const std::string& name : attempt.writes) {
        if (!member(step.changes, name).is_null()) add(name, "", step.changes.at(name));
      }
    }
  }
  return changes;
}

void tell_timeline(Call& call) {
  (void)call.service.listing(call.ids[0]);
  const Json before = typed_value(call.query("before"), {});
  JsonArray steps;
  for (const StepReport& step : read_steps(*call.service.database, call.ids[0],
                                           {Window(call.body, 50).limit, before.is_int64() ? before.get_int64() : 0})) {
    steps.push_back(JsonObject{{"checkpoint", to_json(step.checkpoint)},
                               {"attempts", to_json(step.attempts)},
                               {"usage", to_json(step.usage)},
                               {"changes", changes_of(step)}});
  }
  call.reply(steps);
}

}  // namespace

Routes page_routes() {
  using enum KeyRole;
  return {{"GET", "/", {}, serve_asset, "The web page"},
          {"GET", "/assets/{name}", {}, serve_asset, "Its scripts and styles"},
          {"GET", "/me", viewer,
           [](Call& call) { call.reply(JsonObject{{"name", call.caller.name}, {"role", name_of(call.caller.role)}}); },
           "Whose key this is"},
          {"GET", "/reports", viewer, list_reports, "The files that recent threads wrote", "thread_id limit offset"},
          {"POST", "/threads/{thread_id}/files/{name}", viewer, link_file, "A link to one of them, good for a minute"},
          {"GET", "/files/{ticket}", {}, serve_file, "The file behind such a link"},
          {"GET", "/threads/{thread_id}/timeline", viewer, tell_timeline,
           "Steps with their changes, attempts and usage, newest first", "limit before"}};
}

}  // namespace stepgraph::host
