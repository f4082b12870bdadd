#pragma once

#include <boost/sort/spinsort/spinsort.hpp>
#include <functional>

namespace stepgraph::detail {

/// `std::ranges::stable_sort`, about which clang warns with libstdc++ 12.
template <class Range, class Less = std::less<>, class Key = std::identity>
void sort_stably(Range& range, Less less = {}, Key key = {}) {
  boost::sort::spinsort(range.begin(), range.end(),
                        [&](const auto& a, const auto& b) { return less(std::invoke(key, a), std::invoke(key, b)); });
}

}  // namespace stepgraph::detail
