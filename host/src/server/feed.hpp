#pragma once

#include <condition_variable>
#include <deque>
#include <list>
#include <stepgraph/codec.hpp>
#include <unordered_map>

namespace stepgraph::host {

struct Frame {
  std::int64_t id = 0;
  std::string event;
  std::string data;
};
BOOST_DESCRIBE_STRUCT(Frame, (), (id, event, data))

/// What happens to one run, for those in this process who follow it.
class Feed {
 public:
  enum class Stage { elsewhere, taken, stored, ended };

  /// Frames that a reader has yet to take are kept for it.
  class Reader {
   public:
    /// From the frame after `after` or, without it, from now on.
    Reader(std::shared_ptr<Feed> feed, std::optional<std::int64_t> after);
    Reader(const Reader&) = delete;
    Reader& operator=(const Reader&) = delete;
    ~Reader();

    /// Waits up to `patience` for frames, and says how far the run had come when they were taken.
    std::pair<std::vector<Frame>, Stage> take(Duration patience);

   private:
    std::shared_ptr<Feed> feed_;
    std::list<std::int64_t>::iterator next_;
  };

  /// With `keeps`, frames also stay for readers that come later.
  void begin(bool keeps);
  [[nodiscard]] bool has_readers() const;
  [[nodiscard]] bool is_wanted() const;
  /// Waits a little for a reader that is too far behind, and then drops it.
  void publish(std::string_view event, std::string data);
  void advance(Stage stage, std::string outcome = {});
  Stage wait_for(Stage stage, Duration patience);
  /// What a caller that waits for the run is answered. Empty if it ended unfinished here.
  [[nodiscard]] std::string outcome() const;
  /// What it keeps for readers that come later.
  [[nodiscard]] std::size_t kept_bytes() const;

 private:
  void trim();

  mutable std::mutex mutex_;
  std::condition_variable changed_;
  std::deque<Frame> frames_;
  std::list<std::int64_t> cursors_;
  std::int64_t next_id_ = 0;
  std::size_t bytes_ = 0;
  bool keeps_ = false;
  Stage stage_ = Stage::elsewhere;
  std::string outcome_;
};

/// The feeds that someone holds, and for a while those of ended runs that kept their frames.
class Feeds {
 public:
  static constexpr std::chrono::minutes retention{2};

  [[nodiscard]] std::shared_ptr<Feed> of(const std::string& run);
  /// Null if there is none.
  [[nodiscard]] std::shared_ptr<Feed> find(const std::string& run);
  void retain(std::shared_ptr<Feed> feed);
  void sweep();

 private:
  struct Retained {
    std::shared_ptr<Feed> feed;
    Time until;
    std::size_t bytes;
  };

  std::mutex mutex_;
  std::unordered_map<std::string, std::weak_ptr<Feed>> feeds_;
  std::deque<Retained> retained_;
  std::size_t retained_bytes_ = 0;
};

}  // namespace stepgraph::host
