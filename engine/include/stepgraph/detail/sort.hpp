#pragma once

#include <algorithm>
#include <functional>
#include <list>
#include <vector>

namespace stepgraph::detail {

/// `std::ranges::stable_sort`, about which clang warns with libstdc++ 12.
template <class T, class Less = std::less<>, class Key = std::identity>
void sort_stably(std::vector<T>& items, Less less = {}, Key key = {}) {
  std::list<T> sorted(std::make_move_iterator(items.begin()), std::make_move_iterator(items.end()));
  sorted.sort([&](const T& a, const T& b) { return less(std::invoke(key, a), std::invoke(key, b)); });
  std::ranges::move(sorted, items.begin());
}

}  // namespace stepgraph::detail
