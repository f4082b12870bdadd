#pragma once

#include "book.hpp"

// Which days the sales files speak for.

namespace stepgraph::shop {

/// Sets the book's `successors` and its files' `whole_until`, and marks the files that are superseded.
/// `repeats` says of each file whether it has rows of one that comes after it.
void find_coverage(Book& book, const std::deque<bool>& repeats, const Reading& reading);

/// The last day whose trade had ended when the file was saved. Empty if that is not known, or in the future.
[[nodiscard]] std::optional<Date> over_when_saved(const FileRead& file, const Reading& reading);

/// Whether the files have a part of the day, and none has all of it.
[[nodiscard]] bool is_unfinished(Date day, const Book& book);

/// The day that was asked for, or else the last of the sales. Empty if they have no dates.
[[nodiscard]] std::optional<Date> day_of_run(const Book& book, const Reading& reading);

}  // namespace stepgraph::shop
