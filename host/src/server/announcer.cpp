#include "announcer.hpp"

#include <stepgraph/log.hpp>
#include <stepgraph/notify.hpp>
#include <stepgraph/text.hpp>

#include "../render.hpp"

namespace stepgraph::host {
namespace {

using namespace std::chrono_literals;

struct Announcement {
  Notice notice;
  std::string page;
  std::vector<std::string> sent_to{};
};
BOOST_DESCRIBE_STRUCT(Announcement, (), (notice, page, sent_to))

void store(Catalog& catalog, const std::string& id, const Announcement& announcement) {
  catalog.put(
      {.kind = "notice", .id = id, .created_at = system_time(), .updated_at = {}, .body = to_json_text(announcement)});
}

/// Returns whether no notifier is left to try.
bool send(const Config& config, Database& database, Entry& entry, const std::string& url, const std::stop_token& stop) {
  auto announcement = from_json<Announcement>(parse_json(entry.body));
  const Notice notice{announcement.notice.title, concat(announcement.notice.text, '\n', url, "/#/", announcement.page)};
  bool is_done = true;
  entry.updated_at = system_time();
  for (const std::string& name : config.settings().serve.notify) {
    if (std::ranges::count(announcement.sent_to, name) > 0) continue;
    try {
      notify(config, {name, notice}, entry.id, stop);
      announcement.sent_to.push_back(name);
    } catch (const std::exception& error) {
      detail::log(LogLevel::warning, error.what());
      const bool may_have_arrived = dynamic_cast<const NotDone*>(&error) == nullptr;
      if (may_have_arrived) announcement.sent_to.push_back(name);
      is_done &= may_have_arrived;
    }
    entry.body = to_json_text(announcement);
    database.write([&](Catalog& catalog) { catalog.put(entry); });
  }
  return is_done;
}

}  // namespace

void announce_requests(Catalog& catalog, std::span<const Request> requests) {
  for (const Request& request : requests) {
    if (request.status != RequestStatus::open) {
      catalog.erase("notice", request.id);
    } else if (request.kind != RequestKind::wait) {
      store(catalog, request.id,
            {{"A request waits for a decision",
              concat("In thread ", request.thread, ": ", one_line(describe_request(request), 500))},
             "requests/" + request.id});
    }
  }
}

void announce_failure(Catalog& catalog, const RunRecord& run) {
  store(catalog, run.id,
        {{concat("The scheduled run ", quote(run.schedule), " failed"), one_line(run.error, 1000)},
         "threads/" + run.thread});
}

void send_notices(const Config& config, Database& database, const std::string& url, const std::stop_token& stop) {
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
    if (send(config, database, entry, url, stop) || system_time() - entry.created_at > 24h)
      database.write([&](Catalog& catalog) { catalog.erase("notice", entry.id); });
    if (!sleep_unless_stopped(1s, stop)) return;  // Chat services take about one message a second.
  }
}

}  // namespace stepgraph::host
