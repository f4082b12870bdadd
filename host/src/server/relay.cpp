#include "relay.hpp"

namespace stepgraph::host {
namespace {

using namespace std::chrono_literals;

/// A watcher asks again well within this time.
constexpr auto watch_lifetime = 30s;

void erase_old(Catalog& catalog, const std::string& kind, Time before) {
  for (const Entry& entry : catalog.entries({.kind = kind, .limit = 200})) {
    if (entry.updated_at < before) catalog.erase(kind, entry.id);
  }
}

}  // namespace

void Relays::pass_on() {
  const Time now = system_time();
  std::vector<Entry> watches;
  bool has_litter = false;
  database_.read([&](Catalog& catalog) {
    watches = catalog.entries({.kind = "watch"});
    const std::vector<Entry> oldest = catalog.entries({.kind = "frames", .limit = 1});
    has_litter = !oldest.empty() && oldest.front().updated_at < now - Feeds::retention;
  });
  has_litter |= std::erase_if(watches, [&](const Entry& watch) { return watch.updated_at < now - watch_lifetime; }) > 0;

  std::map<std::string, Relay> wanted;
  std::vector<Entry> batches;
  for (const Entry& watch : watches) {
    auto known = relays_.extract(watch.id);
    const std::shared_ptr<Feed> feed = known ? nullptr : feeds_.find(watch.id);
    if (!known && (!feed || feed->wait_for(Feed::Stage::taken, 0s) == Feed::Stage::elsewhere)) continue;
    Relay& relay = wanted[watch.id] = known ? std::move(known.mapped()) : std::make_unique<Feed::Reader>(feed, -1);
    if (const std::vector<Frame> frames = relay->take(0s).first; !frames.empty()) {
      batches.push_back({"frames", concat(watch.id, ' ', now.time_since_epoch().count()), watch.thread, "", now, now,
                         to_json_text(frames)});
    }
  }
  relays_ = std::move(wanted);
  if (batches.empty() && !has_litter) return;
  database_.write([&](Catalog& catalog) {
    for (const Entry& batch : batches) catalog.put(batch);
    if (!has_litter) return;
    erase_old(catalog, "watch", now - watch_lifetime);
    erase_old(catalog, "frames", now - Feeds::retention);
  });
}

RelayReader::RelayReader(Database& database, const RunRecord& run) : database_(database), run_(run) {}

std::vector<Frame> RelayReader::take() {
  if (system_time() - asked_at_ > watch_lifetime / 3) {
    asked_at_ = system_time();
    database_.write([&](Catalog& catalog) { send_signal(catalog, run_, Signal::watch); });
  }
  std::vector<Entry> fresh;
  database_.read([&](Catalog& catalog) {
    // Newest first, in growing pages, back to the last one that was taken.
    for (std::size_t limit = 4;; limit *= 4) {
      fresh = catalog.entries({.kind = "frames", .thread = run_.thread, .newest_first = true, .limit = limit});
      const auto known = std::ranges::find(fresh, last_batch_, &Entry::id);
      const bool is_complete = known != fresh.end() || fresh.size() < limit;
      fresh.erase(known, fresh.end());
      if (is_complete) return;
    }
  });
  std::vector<Frame> frames;
  for (auto batch = fresh.rbegin(); batch != fresh.rend(); ++batch) {
    last_batch_ = batch->id;
    if (batch->id.starts_with(run_.id))
      std::ranges::move(from_json<std::vector<Frame>>(parse_json(batch->body)), std::back_inserter(frames));
  }
  return frames;
}

}  // namespace stepgraph::host
