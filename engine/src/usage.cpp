#include <stepgraph/usage.hpp>

namespace stepgraph {
namespace {

Usage& add(Usage& sum, const Usage& other, int sign) {
  boost::mp11::mp_for_each<detail::Members<Usage>>([&](auto member) {
    auto& field = sum.*member.pointer;
    if constexpr (std::is_integral_v<std::remove_reference_t<decltype(field)>>) {
      const bool overflows = sign > 0 ? __builtin_add_overflow(field, other.*member.pointer, &field)
                                      : __builtin_sub_overflow(field, other.*member.pointer, &field);
      if (overflows) throw Error(Errc::invalid_value, "a count of tokens overflowed");
    } else {
      // Rounded, so that reserving and releasing leaves no dust.
      constexpr double precision = 1e10;
      field = std::round((field + sign * (other.*member.pointer)) * precision) / precision;
    }
  });
  return sum;
}

}  // namespace

Usage& Usage::operator+=(const Usage& other) { return add(*this, other, 1); }
Usage& Usage::operator-=(const Usage& other) { return add(*this, other, -1); }

Usage total(const std::map<std::string, Usage>& by_node) {
  Usage sum;
  for (const auto& [node, usage] : by_node) sum += usage;
  return sum;
}

Budget Budget::raised_for(const Usage& usage) const {
  Budget raised = *this;
  if (money && usage.known_cost > *money) raised.money = std::max(2 * *money, usage.known_cost);
  if (tokens && usage.tokens() > *tokens) raised.tokens = std::max(2 * *tokens, usage.tokens());
  return raised;
}

}  // namespace stepgraph
