#include "coverage.hpp"

#include <bitset>

namespace stepgraph::shop {
namespace {

using std::chrono::days;

/// The days on which a file has rows, back from its last.
using ActiveDays = std::bitset<56>;

/// Two files of one format are of one source if one starts where the other ends, or if they have rows in common.
/// Otherwise they are two channels.
std::size_t successor_of(std::size_t index, const std::vector<FileRead>& files, const std::deque<bool>& repeats) {
  const FileRead& file = files[index];
  std::size_t latest = index;
  for (std::size_t other = 0; other < files.size(); ++other) {
    const FileRead& next = files[other];
    if (next.format == file.format && std::pair(next.last_day, other) > std::pair(files[latest].last_day, latest) &&
        (next.first_day >= file.last_day || repeats[std::min(index, other)]))
      latest = other;
  }
  return latest;
}

days longest_pause(const ActiveDays& active) {
  days longest{};
  days pause{};
  for (std::size_t age = 0; age < active.size(); ++age) {
    if (active[age]) longest = std::max(longest, pause);
    pause = active[age] ? days{} : pause + days{1};
  }
  return longest;
}

Date last_whole_day_of(const FileRead& file, Date last, const ActiveDays& active, const Reading& reading) {
  const std::optional<Date> over = over_when_saved(file, reading);
  if (over && *over >= last && *over - last <= 2 * longest_pause(active)) return *over;
  if (reading.input.date) return last;
  // A shop whose zone is not known may be a day ahead of UTC.
  const bool is_today = last == reading.today() || (!reading.zone && last == reading.today() + days{1});
  const bool is_cut = file.saved_on == last && file.saved_time < end_of_trade && file.last_time < end_of_trade;
  return is_today || is_cut ? last - days{1} : last;
}

}  // namespace

void find_coverage(Book& book, const std::deque<bool>& repeats, const Reading& reading) {
  std::vector<FileRead>& files = book.remarks.files;
  std::vector<ActiveDays> active(files.size());
  for (const Entry& entry : book.entries) {
    const auto age = static_cast<std::size_t>((files[entry.file].last_day.value_or(entry.day) - entry.day).count());
    if (age < ActiveDays().size()) active[entry.file].set(age);
  }
  for (std::size_t index = 0; index < files.size(); ++index) {
    FileRead& file = files[index];
    book.successors.push_back(successor_of(index, files, repeats));
    if (book.successors.back() != index) file.freshness = Freshness::superseded;
    if (file.last_day) file.whole_until = last_whole_day_of(file, *file.last_day, active[index], reading);
  }
}

std::optional<Date> over_when_saved(const FileRead& file, const Reading& reading) {
  if (!file.saved_on || *file.saved_on > reading.today()) return std::nullopt;
  return *file.saved_on - days{file.saved_time < end_of_trade ? 1 : 0};
}

bool is_unfinished(Date day, const Book& book) {
  return book.covers(day) &&
         std::ranges::none_of(book.remarks.files, [&](const FileRead& file) { return file.whole_until >= day; });
}

std::optional<Date> day_of_run(const Book& book, const Reading& reading) {
  if (reading.input.date) return reading.input.date;
  const std::optional<Date> yesterday = reading.today() - days{1};
  std::optional<Date> past;
  for (const FileRead& file : book.remarks.files) {
    const std::optional<Date> whole = std::min(file.whole_until, yesterday);
    if (reading.input.skip_today && file.first_day <= whole) past = std::max(past, whole);
  }
  return past ? past : book.last_day();
}

}  // namespace stepgraph::shop
