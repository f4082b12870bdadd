#include "book.hpp"

#include <boost/unordered/unordered_flat_map.hpp>
#include <ranges>
#include <set>
#include <stepgraph/detail/sort.hpp>

#include "../files/table.hpp"
#include "coverage.hpp"
#include "overlap.hpp"

namespace stepgraph::shop {
namespace {

using Kind = Entry::Kind;

struct TextHash : std::hash<std::string_view> {
  using is_transparent = void;
};
template <class T>
using ByText = boost::unordered_flat_map<std::string, T, TextHash, std::equal_to<>>;

std::uint64_t loose_hash(std::string_view sku) { return sku.empty() ? 0 : TextHash()(loose_sku(sku)); }

/// Gives each SKU and currency its number in the book, across all files.
class Names {
 public:
  static constexpr std::uint32_t ignored = UINT32_MAX;

  Names(Book& book, const Codes& ignore) : book_(book) {
    for (const std::string& sku : ignore) ignored_.insert(upper_case(normalized(sku, Form::composed)));
  }

  std::uint32_t product(Table& table) {
    const std::string_view sku = table.product();
    auto found = products_.find(sku);
    if (found == products_.end()) {
      const std::uint32_t number = add(sku);
      found = products_.emplace(sku, number).first;
    }
    if (found->second != ignored && book_.products[found->second].title.empty())
      book_.products[found->second].title = table.text(Column::title);
    return found->second;
  }

  std::uint16_t currency(std::string_view code) {
    const auto found = std::ranges::find(book_.currencies, code);
    const auto number = static_cast<std::uint16_t>(found - book_.currencies.begin());
    if (found == book_.currencies.end()) book_.currencies.emplace_back(code);
    return number;
  }

 private:
  std::uint32_t add(std::string_view sku) {
    std::string upper = upper_case(sku);
    if (ignored_.contains(upper)) return ignored;
    const auto [known, is_new] = products_.emplace(book_.folded_case ? upper : sku, book_.products.size());
    if (is_new) book_.products.push_back({known->first, "", loose_hash(sku)});
    return known->second;
  }

  Book& book_;
  std::set<std::string> ignored_;
  ByText<std::uint32_t> products_;
};

/// Adds one file's rows to the book, by the rules of its format.
class FileReader {
 public:
  FileReader(const Export& file, Layout layout, const Reading& reading, Book& book, Names& names, Overlap* overlap)
      : table_(file, std::move(layout), reading),
        format_(table_.format()),
        refund_(format_.refund),
        refunded_(format_.refunded),
        skip_order_(format_.skip_order),
        preferred_(reading.input.currency),
        fallback_(names.currency(!format_.currency.empty() ? upper_case(format_.currency)
                                 : preferred_.empty()      ? std::string(no_currency)
                                                           : preferred_)),
        book_(book),
        sold_(book.sold_in.emplace_front()),
        names_(names),
        overlap_(overlap),
        first_(book.entries.size()),
        number_(static_cast<std::uint32_t>(book.remarks.files.size() - book.sold_in.size())) {}

  FileRead read() {
    book_.has_orders &= table_.has(Column::order);
    book_.has_prices |= table_.has(Column::price) || table_.has(Column::amount);
    while (table_.next_row()) read_row();
    settle_orders();
    spread_only_currency();
    return table_.summary();
  }

 private:
  void read_row() {
    const std::string_view order = table_.text(Column::order);
    const bool skipped = table_.is_skipped();
    const bool is_dated = table_.has(Column::date) && !(skipped && table_.text(Column::date).empty());
    Entry entry{.day = is_dated ? table_.date() : undated,
                .order = order.empty() ? 0 : TextHash()(order),
                .file = number_,
                .currency = read_currency()};
    if (entry.order != 0 && skip_order_.matches(table_)) void_orders_.insert(entry.order);
    read_order_amounts(entry);
    const bool counts = !skipped && read_line(entry);
    const bool has_identity = format_.rows == SalesRows::totals ? entry.day != undated : entry.order != 0;
    if (overlap_ != nullptr && has_identity)
      overlap_->claim(entry, counts ? book_.products[entry.product].loose : loose_hash(table_.text(Column::sku)),
                      format_.rows);
    if (!counts) return;
    book_.entries.push_back(entry);
    if (entry.kind != Kind::sale) return;
    if (entry.product >= sold_.size()) sold_.resize(book_.products.size());
    sold_[entry.product] = true;
    add_amount(entry, Column::discount, Kind::discount);
    entry.kind = Kind::refund;
    if (refunded_.matches(table_)) book_.entries.push_back(entry);
  }

  std::uint16_t read_currency() {
    const std::string_view code = table_.text(Column::currency);
    if (code == last_code_ && !code.empty()) return last_currency_;
    if (code.size() == 3 && std::ranges::all_of(code, is_letter)) {
      last_code_ = code;
      return last_currency_ = names_.currency(upper_case(code));
    }
    if (!code.empty() && !read_number(concat('1', code)).first)
      table_.fail(Column::currency, "is not a currency such as GBP");
    const std::string marked =
        code.empty() ? currency_in(table_.text(table_.has(Column::price) ? Column::price : Column::amount), preferred_)
                     : currency_in(concat('1', code), preferred_);
    if (marked.size() == 3 && std::ranges::all_of(marked, is_letter)) return names_.currency(marked);
    return table_.has(Column::currency) ? 0 : fallback_;
  }

  std::optional<Decimal> money(const Entry& entry, Column column) {
    if (!table_.has(column)) return std::nullopt;
    return table_.number(column, decimals_of(book_.currencies[entry.currency == 0 ? fallback_ : entry.currency]) == 0);
  }

  bool add_amount(Entry entry, Column column, Kind kind) {
    const std::optional<Decimal> value = money(entry, column);
    if (!value || value->units == 0) return false;
    entry.kind = kind;
    entry.quantity = 0;
    entry.is_unpriced = false;
    entry.value = {std::abs(value->units)};
    book_.entries.push_back(entry);
    return true;
  }

  /// These stand on one row of an order, or on each if a sheet was filled down.
  void read_order_amounts(const Entry& entry) {
    if (!table_.has(Column::order_discount) && !table_.has(Column::order_refund)) return;
    if (entry.order != 0 && charged_orders_.contains(entry.order)) return;
    const bool discounted = add_amount(entry, Column::order_discount, Kind::discount);
    if (add_amount(entry, Column::order_refund, Kind::refund) || discounted) charged_orders_.insert(entry.order);
  }

  /// Returns whether the line counts.
  bool read_line(Entry& entry) {
    const std::optional<std::int64_t> given = table_.has(Column::quantity) ? table_.count(Column::quantity) : 1;
    const std::optional<Decimal> price = money(entry, Column::price);
    const std::optional<Decimal> amount = price ? std::nullopt : money(entry, Column::amount);
    const bool is_negative = given.value_or(0) < 0 || price.value_or(amount.value_or(Decimal{})) < Decimal{};
    const bool is_refund = refund_.empty() ? is_negative && format_.rows != SalesRows::totals : refund_.matches(table_);
    if (!given && !is_refund) table_.fail(Column::quantity, "");
    entry.kind = is_refund ? Kind::refund : Kind::sale;
    entry.quantity = static_cast<std::int32_t>(is_refund ? std::abs(given.value_or(0)) : *given);

    if (format_.priced_lines_only) {
      if (!price && table_.has(Column::price)) table_.fail(Column::price, "");
      if (entry.quantity <= 0 || price <= Decimal{}) return false;
    }
    const std::optional<Decimal> value = price ? *price * entry.quantity : amount;
    entry.value = {is_refund ? std::abs(value.value_or(Decimal{}).units) : value.value_or(Decimal{}).units};
    entry.is_unpriced = !value;
    if (table_.has(Column::sku) || table_.has(Column::handle)) entry.product = names_.product(table_);
    return entry.product != Names::ignored;
  }

  /// What one row of an order says holds for its other rows, in whichever order the file has them.
  void settle_orders() {
    const auto begin = book_.entries.begin() + static_cast<std::ptrdiff_t>(first_);
    const auto end = std::remove_if(begin, book_.entries.end(),
                                    [&](const Entry& entry) { return void_orders_.contains(entry.order); });
    const std::ranges::subrange entries(begin, end);
    boost::unordered_flat_map<std::uint64_t, std::uint16_t> currencies;
    if (table_.has(Column::currency)) {
      for (const Entry& entry : entries) {
        if (entry.currency == 0 && entry.order != 0) currencies.emplace(entry.order, 0);
      }
      for (const Entry& entry : entries) {
        if (const auto lacking = currencies.find(entry.order); lacking != currencies.end() && entry.currency != 0)
          lacking->second = entry.currency;
      }
    }

    for (Entry& entry : entries) {
      if (entry.currency != 0) continue;
      const auto known = currencies.find(entry.order);
      entry.currency = known != currencies.end() && known->second != 0 ? known->second : fallback_;
    }
    book_.entries.erase(end, book_.entries.end());
  }

  /// Where only some amounts are marked, and all with one currency, the others have it too.
  void spread_only_currency() {
    if (book_.currencies[fallback_] != no_currency) return;
    const auto entries = book_.entries | std::views::drop(first_);
    std::set<std::uint16_t> marked;
    for (const Entry& entry : entries) {
      if (entry.currency != fallback_) marked.insert(entry.currency);
    }
    if (marked.size() != 1) return;
    for (Entry& entry : entries) entry.currency = *marked.begin();
  }

  Table table_;
  const Format& format_;
  Table::Rule refund_;
  Table::Rule refunded_;
  Table::Rule skip_order_;
  std::string preferred_;
  std::uint16_t fallback_;
  Book& book_;
  std::vector<bool>& sold_;
  Names& names_;
  Overlap* overlap_;
  std::size_t first_;
  std::uint32_t number_;  ///< The files are read from the last to the first.
  std::string last_code_;
  std::uint16_t last_currency_ = 0;
  boost::unordered_flat_set<std::uint64_t> void_orders_;
  boost::unordered_flat_set<std::uint64_t> charged_orders_;
};

void tell_overlap(const Overlap::Outcome& outcome, const std::string& name, const Say& say, Remarks& remarks) {
  if (outcome.doubtful_days > 0) {
    remarks.warnings.push_back(
        say("{} shares {} days with another file, in different rows with no order ids. Both were counted.",
            "{} は別のファイルと {} 日分重なりますが、注文番号がなく行の内容も異なるため、両方を集計しました。", name,
            outcome.doubtful_days));
  }
  if (outcome.namesakes > 0) {
    remarks.warnings.push_back(
        say("{} has {} orders with the id and day of another file's, but other SKUs. Both were counted.",
            "{} の注文 {} 件は別のファイルと注文番号・日付が同じですが、SKU が異なるため、両方を集計しました。", name,
            outcome.namesakes));
  }
  if (outcome.repeats == 0) return;
  std::vector<std::string> winners;
  for (const std::uint32_t file : outcome.winners) winners.push_back(remarks.files[file].name);
  remarks.warnings.push_back(
      say("{} overlaps another file: {} of its sales, discounts and refunds are there too, and count once.",
          "{} は別のファイルと重なります。重複する売上・割引・返金 {} 件は一度だけ集計しました。", name,
          outcome.repeats) +
      (winners.empty() ? "" : say(" They count as in {}.", "{} の内容を採用しました。", join(winners))));
}

}  // namespace

std::optional<Date> Book::first_day() const {
  std::optional<Date> first;
  for (const FileRead& file : remarks.files) {
    if (file.first_day && (!first || file.first_day < first)) first = file.first_day;
  }
  return first;
}

std::optional<Date> Book::last_day() const {
  std::optional<Date> last;
  for (const FileRead& file : remarks.files) last = std::max(last, file.last_day);
  return last;
}

Date Book::whole_until(std::size_t file) const {
  while (successors[file] != file) file = successors[file];
  return remarks.files[file].whole_until.value_or(Date::max());
}

Date Book::known_until(std::size_t product) const {
  Date last = Date::max();
  for (std::size_t file = 0; file < sold_in.size(); ++file) {
    if (successors[file] == file && product < sold_in[file].size() && sold_in[file][product])
      last = std::min(last, whole_until(file));
  }
  return last;
}

Book read_sales(std::span<const Export> files, const Reading& reading) {
  Book book;
  std::vector<std::pair<const Export*, Layout>> queue;
  for (const Export& file : files | std::views::reverse) {
    queue.emplace_back(&file, find_layout(file, FileKind::sales, reading.input.formats));
    book.folded_case |= queue.back().second.format.fold_sku_case;
  }
  // An order that an order report has is not counted again for its payment.
  detail::sort_stably(queue, {}, [](const auto& next) { return next.second.format.rows == SalesRows::payments; });

  Names names(book, reading.input.ignore_skus);
  Overlap overlap(book);
  book.remarks.files.resize(files.size());
  std::deque<bool> repeats;
  const Say& say = reading.say;
  for (auto& [file, layout] : queue) {
    const SalesRows rows = layout.format.rows;
    const std::size_t first = book.entries.size();
    const FileRead read =
        FileReader(*file, std::move(layout), reading, book, names, files.size() > 1 ? &overlap : nullptr).read();
    if (read.rows == 0 && files.size() == 1)
      throw Error(Errc::invalid_input, concat(file->origin.text(), " has no sales"));
    book.remarks.files[files.size() - book.sold_in.size()] = read;
    if (rows == SalesRows::payments) {
      book.remarks.warnings.push_back(
          say("{} lists payments: its days are those on which orders were paid out, not placed.",
              "{} は取引レポートです。日付は注文日ではなく計上日です。", read.name));
    }
    const Overlap::Outcome outcome = files.size() > 1 ? overlap.settle(first, rows) : Overlap::Outcome{};
    tell_overlap(outcome, read.name, say, book.remarks);
    repeats.push_front(outcome.repeats > 0);
  }
  find_coverage(book, repeats, reading);
  return book;
}

}  // namespace stepgraph::shop
