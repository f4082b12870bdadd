#include "collect.hpp"

#include <future>
#include <set>
#include <stepgraph/notify.hpp>

#include "files/open.hpp"
#include "reviews/reviews.hpp"
#include "sales/coverage.hpp"
#include "sales/figures.hpp"
#include "stock/demand.hpp"
#include "stock/orders.hpp"

namespace stepgraph::shop {
namespace {

namespace fs = std::filesystem;
using std::chrono::days;

void require(bool holds, std::string_view message) {
  if (!holds) throw Error(Errc::invalid_input, std::string(message));
}

void require_range(std::string_view what, std::optional<int> value, int least, int most) {
  require(!value || (*value >= least && *value <= most), concat(what, " must be from ", least, " to ", most));
}

void check_input(const Config& config, Parts parts, const State& input) {
  require(!input.sales.empty() || !(parts.report || parts.restock), "--sales is missing: name a sales export");
  require(!input.inventory.empty() || !parts.restock || parts.report, "--inventory is missing: name a stock export");
  require(!input.reviews.empty() || !parts.monitor || parts.report, "--reviews is missing: name a review export");
  require_range("--horizon", input.horizon, 1, 365);
  require_range("--lead-time", input.lead_time, 0, 365);
  require_range("--safety-days", input.safety_days, 0, 365);
  require_range("--period", input.period, 1, 3660);
  require_range("--fall", input.fall, 1, 100);
  require_range("--min-order", input.min_order, 0, 1'000'000);
  require_range("--case-pack", input.case_pack, 1, 1'000'000);
  require_range("--model-reviews", input.model_reviews, 0, 10'000);
  for (const auto& [sku, terms] : input.terms) {
    require_range("the lead_time of " + sku, terms.lead_time, 0, 365);
    require_range("the min_order of " + sku, terms.min_order, 0, 1'000'000);
    require_range("the case_pack of " + sku, terms.case_pack, 1, 1'000'000);
    require(terms.unit_cost.empty() || read_number(terms.unit_cost).first >= Decimal{},
            concat("the unit_cost of ", sku, " must be a number like 2.50"));
  }
  require(input.currency.empty() || (input.currency.size() == 3 && std::ranges::all_of(input.currency, is_letter)),
          "--currency must be a three-letter code, such as GBP");
  require(
      input.shop.size() <= 64 && std::ranges::none_of(input.shop, [](unsigned char c) { return c < ' ' || c == '/'; }),
      "--shop must be a name of at most 64 bytes, with no slash");
  fs::path existing = input.out;
  while (!fs::exists(existing)) existing = existing.parent_path();
  require(fs::is_directory(existing), concat("--out must be a folder, but ", existing.string(), " is a file"));
  for (const std::string& name : notifiers_of(config, input)) check_notifier(config, name);
}

/// A stock file has no dates, so it goes by the day on which it was saved.
void check_freshness(FileRead& file, Date fresh_from, const Reading& reading, State& state) {
  const Say& say = reading.say;
  const bool is_stock = file.kind == FileKind::inventory;
  const Date day = file.whole_until.value_or((is_stock ? file.saved_on : file.last_day).value_or(fresh_from));
  if (file.freshness == Freshness::superseded || day >= fresh_from) return;
  file.freshness = Freshness::stale;
  if (is_stock) {
    state.warnings.push_back(
        say("{} is stale: it was saved on {}.", "{} は古いファイルです（{} に保存）。", file.name, format_date(day)));
  } else if (file.kind == FileKind::sales && over_when_saved(file, reading) >= fresh_from) {
    advise(file, say("{} was saved on {}, but has no orders since {}; check the shop or the export.",
                     "{} は {} に保存されましたが、{} より後の注文がありません。店舗と出力内容を確認してください。",
                     file.name, format_date(file.saved_on.value_or(day)), format_date(day)));
  } else {
    const Date due = std::max(reading.input.date.value_or(reading.today()), state.as_of);
    state.warnings.push_back(say("{} is stale: it ends on {}, and this run is for {}.",
                                 "{} は古いファイルです。{} で終わっていますが、対象日は {} です。", file.name,
                                 end_of(file, say), format_date(due)));
  }
}

/// Files from before `fresh_from` are stale.
void take_remarks(Remarks& remarks, Date fresh_from, const Reading& reading, State& state) {
  for (FileRead& file : remarks.files) {
    check_freshness(file, fresh_from, reading, state);
    if (!file.advice.empty()) state.warnings.push_back(file.advice);
  }
  std::ranges::move(remarks.warnings, std::back_inserter(state.warnings));
  state.files.insert(state.files.end(), remarks.files.begin(), remarks.files.end());
}

/// Whoever skips today expects to read of yesterday. It becomes an action unless a stale file explains it.
void check_yesterday(const Reading& reading, State& state) {
  const Date yesterday = reading.today() - days{1};
  if (!reading.input.skip_today || reading.input.date || state.as_of >= yesterday) return;
  const std::string warning =
      reading.say("This report is for {}, since the sales lack all or part of {}; check the shop or the export.",
                  "{1} の売上がそろっていないため、{0} のレポートです。店舗と出力内容を確認してください。",
                  format_date(state.as_of), format_date(yesterday));
  state.warnings.push_back(warning);
  if (std::ranges::count(state.files, Freshness::stale, &FileRead::freshness) == 0) advise(state.files.back(), warning);
}

/// A report of one day that has no dates is of the day of the run.
void date_single_day(Book& book, Date day) {
  for (Entry& entry : book.entries) entry.day = entry.day == undated ? day : entry.day;
  for (FileRead& file : book.remarks.files) {
    if (!file.last_day) file.first_day = file.last_day = file.whole_until = day;
  }
}

/// The last day sets the day of the run, so one mistyped year would make every product look dead.
void check_future(Book& book, const Reading& reading) {
  const Date tomorrow = reading.today() + days{1};
  if (reading.input.date || book.last_day() <= tomorrow) return;
  Date next = Date::max();
  for (const Entry& entry : book.entries) next = entry.day > tomorrow ? std::min(next, entry.day) : next;
  if (next == Date::max()) return;
  book.remarks.warnings.push_back(reading.say("Some sales are dated in the future, from {}. Check the dates.",
                                              "{} 以降の未来の日付の売上があります。日付を確認してください。",
                                              format_date(next)));
  require(next - tomorrow <= (book.first_day() <= tomorrow ? days{62} : days{366}),
          concat("the sales have the date ", format_date(next),
                 ", which is in the future; correct it, or say --date-order ymd if dates start with a short year"));
}

void take_sales(Book& book, Parts parts, const Reading& reading, State& state) {
  check_future(book, reading);
  const std::optional<int> period = reading.input.period;
  state.day_is_unfinished = is_unfinished(state.as_of, book);
  if (period == 1) date_single_day(book, state.as_of);
  const Date due = reading.input.date.value_or(std::max(last_whole_day(state), reading.today() - days{1}));
  take_remarks(book.remarks, due, reading, state);
  check_yesterday(reading, state);
  if (parts.report) {
    add_up_sales(book, state);
    if (!book.has_prices)
      state.warnings.push_back(reading.say("The sales have no price or amount column, so only units are reported.",
                                           "売上に単価や金額の列がないため、数量だけを集計しました。"));
    std::ranges::move(sales_warnings(book, reading, state.as_of), std::back_inserter(state.warnings));
  }
  if (reading.input.inventory.empty()) return;
  for (const FileRead& file : book.remarks.files) {
    require(file.last_day || file.rows == 0 || period,
            concat(file.name, " has no dates; to measure demand from it, say how many days it covers with --period"));
  }
  require(parts.report ||
              std::ranges::any_of(book.entries,
                                  [&](const Entry& entry) { return entry.day <= state.as_of && entry.product != 0; }),
          concat(reading.input.sales.front().redacted().text(), " has no sales of any product on or before ",
                 format_date(state.as_of)));
}

void take_reviews(Reviews reviews, const Reading& reading, State& state) {
  state.counts = reviews.counts;
  state.sentiment = reviews.sentiment;
  state.findings = std::move(reviews.findings);
  state.candidates = std::move(reviews.candidates);
  state.unseen = std::move(reviews.unseen);
  if (reading.input.sales.empty()) state.as_of = reviews.as_of;
  for (FileRead& file : reviews.remarks.files) {
    const auto ends_later = [&](const FileRead& other) {
      return other.format == file.format && other.last_day > file.last_day;
    };
    if (std::ranges::any_of(reviews.remarks.files, ends_later)) file.freshness = Freshness::superseded;
  }
  take_remarks(reviews.remarks, reading.input.date.value_or(reading.today()) - days{14}, reading, state);
}

State read_all(const Config& config, Parts parts, const Reading& reading) {
  const State& input = reading.input;
  const auto files = [&](const std::vector<Location>& locations, FileKind kind) {
    return open_files(config, reading, locations, kind);
  };
  const std::shared_future<std::shared_ptr<Book>> sales = std::async(std::launch::async, [&] {
    return std::make_shared<Book>(read_sales(files(input.sales, FileKind::sales), reading));
  });
  std::future<Inventory> stock = std::async(
      std::launch::async, [&] { return read_inventory(files(input.inventory, FileKind::inventory), reading); });
  const auto as_of = [&] { return day_of_run(*sales.get(), reading); };
  std::optional<Reviews> reviews;
  if (!input.reviews.empty()) {
    const std::size_t for_the_model =
        parts.monitor && config.has_model() ? static_cast<std::size_t>(input.model_reviews) : 0;
    reviews = read_reviews(files(input.reviews, FileKind::reviews), reading,
                           {parts.monitor ? ReviewScope::unseen : ReviewScope::last_week, for_the_model, as_of});
  }

  State state;
  Book& book = *sales.get();
  state.as_of = as_of().value_or(reading.today() - days{input.skip_today ? 1 : 0});
  Inventory inventory = stock.get();
  merge_spellings(book, inventory, reading.say);
  if (!input.sales.empty()) take_sales(book, parts, reading, state);
  if (!input.inventory.empty()) {
    state.stock = inventory.totals();
    take_remarks(inventory.remarks, stock_fresh_from(reading), reading, state);
    measure_demand(book, inventory, reading, state);
    if (parts.restock) state.on_order = find_open_orders(reading, state);
  }
  if (reviews) take_reviews(std::move(*reviews), reading, state);
  return state;
}

std::vector<Location> redacted(std::vector<Location> locations) {
  for (Location& location : locations) location = location.redacted();
  return locations;
}

}  // namespace

std::vector<std::string> notifiers_of(const Config& config, const State& state) {
  std::set<std::string> names;
  if (state.notify) names.insert(state.notify->begin(), state.notify->end());
  for (const auto& entry : config.settings().notifiers) {
    if (!state.notify) names.insert(entry.first);
  }
  names.erase("none");
  return {names.begin(), names.end()};
}

Update<State> collect(const Config& config, Parts parts, const State& given, const Intake& intake) {
  State input = given;
  input.currency = upper_case(input.currency);
  input.out = input.out.empty() ? fs::current_path() : fs::absolute(input.out);
  check_input(config, parts, input);
  const Reading reading{input,
                        intake,
                        input.time_zone.empty() ? std::nullopt : std::optional<TimeZone>(input.time_zone),
                        {input.language}};
  State found = read_all(config, parts, reading);

  Update<State> writes = update(&State::sales, redacted(input.sales))
                             .set(&State::inventory, redacted(input.inventory))
                             .set(&State::reviews, redacted(input.reviews))
                             .set(&State::currency, input.currency)
                             .set(&State::out, input.out);
  boost::mp11::mp_for_each<detail::Members<State>>([&](auto member) {
    if (detail::field_index(member.pointer) >= detail::field_index(&State::as_of))
      writes.overwrite(member.pointer, std::move(found.*member.pointer));
  });
  return writes;
}

}  // namespace stepgraph::shop
