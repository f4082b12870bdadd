#include "announcer.hpp"

#include <stepgraph/detail/log.hpp>
#include <stepgraph/detail/text.hpp>
#include <stepgraph/notify.hpp>

#include "requests.hpp"

namespace stepgraph::host {
namespace {

using namespace std::chrono_literals;

/// A request's is worded when it is sent, since its graph's summary is too slow for a transaction.
struct Announcement {
  Notice notice{};
  std::string page{};
  std::string request{};
  std::vector<std::string> sent_to{};
};
BOOST_DESCRIBE_STRUCT(Announcement, (), (notice, page, request, sent_to))

void store(Catalog& catalog, const std::string& id, const Announcement& announcement) {
  catalog.put(
      {.kind = "notice", .id = id, .created_at = system_time(), .updated_at = {}, .body = to_json_text(announcement)});
}

Notice notice_of(const Service& service, const Request& request) {
  const Json about = describe_for_list(service, request);
  const std::string schedule = text_member(about, "schedule");
  const std::string gist = gist_of(service, request);
  return {one_line(concat(text_member(about, "graph"), schedule.empty() ? "" : concat(" (", schedule, ')'),
                          " waits for a decision"),
                   200),
          concat(one_line(text_member(about, "description"), 500), gist.empty() ? "" : "\n", gist)};
}

/// Returns whether no notifier is left to try.
bool send(const Service& service, Entry& entry, const std::string& url, const std::stop_token& stop) {
  auto announcement = from_json<Announcement>(parse_json(entry.body));
  Notice notice = announcement.notice;
  if (!announcement.request.empty()) {
    const std::vector<Request> open = service.database->requests({.id = announcement.request, .open_only = true});
    if (open.empty()) return true;
    notice = notice_of(service, open.front());
  }
  notice.text += concat('\n', url, "/#/", announcement.page);
  bool is_done = true;
  entry.updated_at = system_time();
  for (const std::string& name : service.notifiers) {
    if (std::ranges::count(announcement.sent_to, name) > 0) continue;
    try {
      notify(service.config, {name, notice}, entry.id, stop);
      announcement.sent_to.push_back(name);
    } catch (const std::exception& error) {
      detail::log(LogLevel::warning, error.what());
      const bool may_have_arrived = dynamic_cast<const NotDone*>(&error) == nullptr;
      if (may_have_arrived) announcement.sent_to.push_back(name);
      is_done &= may_have_arrived;
    }
    entry.body = to_json_text(announcement);
    service.database->write([&](Catalog& catalog) { catalog.put(entry); });
  }
  return is_done;
}

}  // namespace

std::vector<std::string> notifiers_to_tell(const Settings& settings) {
  std::vector<std::string> all;
  for (const auto& entry : settings.notifiers) all.push_back(entry.first);
  return settings.serve.notify.value_or(all);
}

void announce_requests(Catalog& catalog, std::span<const Request> requests) {
  for (const Request& request : requests) {
    if (request.status != RequestStatus::open) {
      catalog.erase("notice", request.id);
    } else if (request.kind != RequestKind::wait) {
      store(catalog, request.id, {.page = "requests/" + request.id, .request = request.id});
    }
  }
}

void note_failure(Catalog& catalog, const RunRecord& run, bool announces) {
  clear_failure(catalog, run.schedule);
  catalog.put({"failure", run.schedule, run.thread, "", run.updated_at, run.updated_at, stored_text(run)});
  if (!announces) return;
  store(catalog, run.id,
        {{concat("The scheduled run ", quote(run.schedule), " of ", run.graph, " failed"), one_line(run.error, 1000)},
         run.thread.empty() ? "inbox" : "threads/" + run.thread});
}

void clear_failure(Catalog& catalog, const std::string& schedule) { catalog.erase("failure", schedule); }

std::vector<RunRecord> noted_failures(Catalog& catalog) {
  std::vector<RunRecord> runs;
  for (const Entry& entry : catalog.entries({.kind = "failure", .newest_first = true})) runs.push_back(read_run(entry));
  return runs;
}

void send_notices(const Service& service, const std::string& url, const std::stop_token& stop) {
  Database& database = *service.database;
  std::vector<Entry> entries;
  const auto find_due = [&] {
    database.read([&](Catalog& catalog) { entries = catalog.entries({.kind = "notice", .limit = 1000}); });
    std::erase_if(entries, [](const Entry& entry) { return system_time() - entry.updated_at < 1min; });
    return !entries.empty();
  };
  // No thread can have this name.
  const Checkpointer::Claim claim = find_due() ? database.try_claim("\x01notices") : nullptr;
  if (!claim || !find_due()) return;
  for (Entry& entry : entries) {
    if (send(service, entry, url, stop) || system_time() - entry.created_at > 24h)
      database.write([&](Catalog& catalog) { catalog.erase("notice", entry.id); });
    if (!sleep_unless_stopped(1s, stop)) return;  // Chat services take about one message a second.
  }
}

}  // namespace stepgraph::host
