#include "feed.hpp"

#include <algorithm>

namespace stepgraph::host {
namespace {

constexpr std::size_t max_feed_bytes = std::size_t{16} << 20U;
constexpr std::size_t max_retained_bytes = std::size_t{32} << 20U;

constexpr std::chrono::seconds max_stall{3};
constexpr std::int64_t dropped = INT64_MAX;

std::size_t size_of(const Frame& frame) { return sizeof frame + frame.data.size(); }

}  // namespace

Feed::Reader::Reader(std::shared_ptr<Feed> feed, std::optional<std::int64_t> after) : feed_(std::move(feed)) {
  const std::lock_guard lock(feed_->mutex_);
  next_ =
      feed_->cursors_.insert(feed_->cursors_.end(), after ? std::min(*after + 1, feed_->next_id_) : feed_->next_id_);
}

Feed::Reader::~Reader() {
  const std::lock_guard lock(feed_->mutex_);
  feed_->cursors_.erase(next_);
  feed_->trim();
  feed_->changed_.notify_all();
}

std::pair<std::vector<Frame>, Feed::Stage> Feed::Reader::take(Duration patience) {
  Feed& feed = *feed_;
  std::unique_lock lock(feed.mutex_);
  if (*next_ == dropped)
    return {{{feed.next_id_ - 1, "error",
              R"({"error":"limit_exceeded","message":"this stream was read too slowly; the run goes on"})"}},
            Stage::ended};
  feed.changed_.wait_for(lock, patience, [&] { return *next_ < feed.next_id_ || feed.stage_ == Stage::ended; });
  std::vector<Frame> frames(std::ranges::lower_bound(feed.frames_, *next_, {}, &Frame::id), feed.frames_.end());
  *next_ = feed.next_id_;
  const bool was_full = feed.bytes_ > max_feed_bytes;
  feed.trim();
  if (was_full) feed.changed_.notify_all();
  return {std::move(frames), feed.stage_};
}

void Feed::trim() {
  const std::int64_t needed = cursors_.empty() ? next_id_ : std::ranges::min(cursors_);
  while (!frames_.empty() && frames_.front().id < needed && (!keeps_ || bytes_ > max_feed_bytes)) {
    bytes_ -= size_of(frames_.front());
    frames_.pop_front();
  }
}

void Feed::begin(bool keeps) {
  const std::lock_guard lock(mutex_);
  keeps_ = keeps;
  stage_ = Stage::taken;
}

bool Feed::has_readers() const {
  const std::lock_guard lock(mutex_);
  return !cursors_.empty();
}

bool Feed::is_wanted() const {
  const std::lock_guard lock(mutex_);
  return keeps_ || !cursors_.empty();
}

void Feed::publish(std::string_view event, std::string data) {
  std::unique_lock lock(mutex_);
  while (!changed_.wait_for(lock, max_stall, [this] { return bytes_ <= max_feed_bytes; })) {
    std::ranges::replace(cursors_, std::ranges::min(cursors_), dropped);
    trim();
  }
  frames_.push_back({next_id_++, std::string(event), std::move(data)});
  bytes_ += size_of(frames_.back());
  trim();
  if (!cursors_.empty()) changed_.notify_all();
}

void Feed::advance(Stage stage, std::string outcome) {
  const std::lock_guard lock(mutex_);
  stage_ = stage;
  outcome_ = std::move(outcome);
  changed_.notify_all();
}

Feed::Stage Feed::wait_for(Stage stage, Duration patience) {
  std::unique_lock lock(mutex_);
  changed_.wait_for(lock, patience, [&] { return stage_ >= stage; });
  return stage_;
}

std::string Feed::outcome() const {
  const std::lock_guard lock(mutex_);
  return outcome_;
}

std::size_t Feed::kept_bytes() const {
  const std::lock_guard lock(mutex_);
  return keeps_ ? sizeof *this + bytes_ + outcome_.size() : 0;
}

std::shared_ptr<Feed> Feeds::of(const std::string& run) {
  const std::lock_guard lock(mutex_);
  std::weak_ptr<Feed>& known = feeds_[run];
  std::shared_ptr<Feed> feed = known.lock();
  if (!feed) known = feed = std::make_shared<Feed>();
  return feed;
}

std::shared_ptr<Feed> Feeds::find(const std::string& run) {
  const std::lock_guard lock(mutex_);
  const auto found = feeds_.find(run);
  return found == feeds_.end() ? nullptr : found->second.lock();
}

void Feeds::retain(std::shared_ptr<Feed> feed) {
  const std::size_t bytes = feed->kept_bytes();
  if (bytes == 0) return;
  const std::lock_guard lock(mutex_);
  retained_.push_back({std::move(feed), system_time() + retention, bytes});
  retained_bytes_ += bytes;
}

void Feeds::sweep() {
  const Time now = system_time();
  const std::lock_guard lock(mutex_);
  while (!retained_.empty() && (retained_.front().until < now || retained_bytes_ > max_retained_bytes)) {
    retained_bytes_ -= retained_.front().bytes;
    retained_.pop_front();
  }
  std::erase_if(feeds_, [](const auto& entry) { return entry.second.expired(); });
}

}  // namespace stepgraph::host
