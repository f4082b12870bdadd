#include "say.hpp"

#include "files/numbers.hpp"

namespace stepgraph::shop {
namespace {

std::string labelled(const std::string& decimal, const std::string& currency) {
  return currency.empty() || currency == no_currency ? grouped(decimal) : concat(grouped(decimal), ' ', currency);
}

}  // namespace

std::string grouped(std::string decimal) {
  const std::size_t first = decimal.starts_with('-') ? 1 : 0;
  for (std::size_t at = std::min(decimal.find('.'), decimal.size()); at > first + 3;) decimal.insert(at -= 3, 1, ',');
  return decimal;
}

std::string grouped(std::int64_t number) { return grouped(std::to_string(number)); }

std::string amount(double value, const std::string& currency) {
  return labelled(fmt::format("{:.{}f}", value, currency.empty() ? 0 : decimals_of(currency)), currency);
}

std::string amount(const Money& money) {
  std::vector<std::string> parts;
  for (const auto& [currency, decimal] : money) parts.push_back(labelled(decimal, currency));
  return parts.empty() ? "0" : join(parts, " + ");
}

std::string change(double now, double before) {
  if (before <= 0) return "-";
  const long long percent = std::llround(100 * (now - before) / before);
  return concat(percent > 0 ? "+" : "", grouped(percent), '%');
}

std::string mention(std::string_view what, const std::vector<std::string>& items) {
  constexpr std::size_t shown = 8;
  return concat(what, " (", grouped(std::ssize(items)),
                "): ", join(std::span(items).first(std::min(shown, items.size()))),
                items.size() > shown ? ", ..." : "");
}

}  // namespace stepgraph::shop
