// Real exports, read where they lie and run through the command line. The scores are printed for the docs.

#include <set>
#include <stepgraph/detail/typed_text.hpp>

#include "shop.hpp"

namespace testing {
namespace {

const std::filesystem::path samples = SOURCE_DIR "/../shared/samples";

bool skipped() {
  if (!std::filesystem::exists(samples)) std::puts("SKIPPED: there is no ../shared/samples");
  return !std::filesystem::exists(samples);
}

sg::Json expected(const std::string& part) { return sg::parse_json(read_file(samples / "expected.json")).at(part); }

/// Runs with the options and the encoding that `entry` lists, on a new database.
sg::Json values_of(Strings arguments, const sg::Json& entry = {}) {
  const sg::Json& options = sg::member(entry, "options");
  arguments.insert(arguments.begin(), "run");
  arguments.insert(arguments.end(), {"--json", "--encoding", sg::text_member(entry, "encoding"), "--currency",
                                     sg::text_member(options, "currency")});
  for (const sg::Json& sku : sg::list_member(options, "ignore_skus"))
    arguments.insert(arguments.end(), {"--ignore-skus", sku.as_string().c_str()});
  const TempDir folder;
  const Outcome outcome = Program(folder.path(), "stepgraph", arguments).wait();
  REQUIRE_MESSAGE(outcome.code == 0, outcome.err);
  return outcome.json().at("values");
}

void check_sales(const Strings& files, const sg::Json& entry) {
  CAPTURE(files);
  Strings run{"daily-report"};
  for (const std::string& file : files) run.insert(run.end(), {"--sales", samples / file});
  CHECK(values_of(run, entry).at("total") == entry.at("total"));
  run.insert(run.end(), {"--date", ""});
  for (const auto& day : entry.at("days").as_object()) {
    run.back() = day.key();
    CHECK(values_of(run, entry).at("day") == day.value());
  }
}

void check_figures(const sg::Json& figures, const sg::Json& entry) {
  for (const auto& figure : figures.as_object()) CHECK(figure.value() == entry.at(figure.key()));
}

Strings cells_of(const std::string& line, char separator) {
  Strings cells;
  std::istringstream stream(line);
  for (std::string cell; std::getline(stream, cell, separator);) cells.push_back(cell);
  return cells;
}

TEST_CASE("every sample gives its known figures") {
  if (skipped()) return;
  const sg::Json sales = expected("sales");
  const sg::Json merged = expected("merged");
  const sg::Json inventory = expected("inventory");
  const sg::Json reviews = expected("reviews");
  for (const auto& file : sales.as_object()) check_sales({std::string(file.key())}, file.value());
  for (const sg::Json& entry : merged.as_array()) check_sales(sg::from_json<Strings>(entry.at("files")), entry);
  for (const auto& file : inventory.as_object()) {
    check_figures(values_of({"inventory-alert", "--sales", samples / "sales/amazon_all_orders_us.txt", "--inventory",
                             samples / std::string(file.key())},
                            file.value())
                      .at("stock"),
                  file.value());
  }
  for (const auto& file : reviews.as_object())
    check_figures(
        values_of({"review-monitor", "--reviews", samples / std::string(file.key())}, file.value()).at("counts"),
        file.value());
}

TEST_CASE("the forecast meets its targets on the giftware shop") {
  if (skipped()) return;
  const sg::Json entry = expected("sales").at("giftware/sales.csv");
  const auto ignored = sg::from_json<std::set<std::string>>(entry.at("options").at("ignore_skus"));
  std::map<std::string, std::map<sg::Date, double>> sold;
  const auto upper = [](std::string text) { return std::ranges::transform(text, text.begin(), toupper), text; };
  for (const std::string& line : lines_of(samples / "giftware/sales.csv")) {
    const Strings cells = cells_of(line, ',');
    const auto from_end = [&](std::size_t place) {
      return cells.at(cells.size() - place);
    };  // A title may hold commas.
    if (line.starts_with('I') || line.starts_with('C') || ignored.contains(upper(cells[1]))) continue;
    if (std::stod(from_end(5)) > 0 && std::stod(from_end(3)) > 0)
      sold[upper(cells[1])][sg::from_json<sg::Date>(sg::Json(from_end(4).substr(0, 10)))] += std::stod(from_end(5));
  }
  double error = 0;
  double excess = 0;
  double actual = 0;
  for (const sg::Date cutoff : sg::from_json<std::vector<sg::Date>>(expected("forecast").at("cutoffs"))) {
    std::map<std::string, double> forecasts;
    const sg::Json values = values_of({"inventory-alert", "--sales", samples / "giftware/sales.csv", "--inventory",
                                       samples / "giftware/inventory_derived.csv", "--date", sg::format_date(cutoff)},
                                      entry);
    for (const auto& forecast : sg::from_json<std::vector<shop::Forecast>>(values.at("forecasts")))
      forecasts[upper(forecast.sku)] = forecast.units;
    for (const auto& [sku, days] : sold) {
      if (cutoff - days.begin()->first < std::chrono::days(27)) continue;
      double units = 0;
      for (auto day = days.upper_bound(cutoff); day != days.upper_bound(cutoff + std::chrono::days(28)); ++day)
        units += day->second;
      error += std::abs(forecasts[sku] - units);
      excess += forecasts[sku] - units;
      actual += units;
    }
  }
  std::printf("WAPE %.3f, bias %.3f\n", error / actual, excess / actual);
  CHECK(actual == expected("forecast").at("actual_units").to_number<double>());
  CHECK((error / actual <= 0.48 && std::abs(excess / actual) <= 0.15));
}

void check_safety(const std::filesystem::path& reviews, const std::map<std::string, std::string>& labels, double recall,
                  double precision) {
  std::map<std::string, double> flagged;
  const sg::Json values = values_of({"review-monitor", "--reviews", reviews});
  for (const auto& finding : sg::from_json<std::vector<shop::Finding>>(values.at("findings"))) {
    if (finding.safety && labels.contains(finding.id)) ++flagged[labels.at(finding.id)];
  }
  const auto hazards =
      static_cast<double>(std::ranges::count_if(labels, [](const auto& label) { return label.second == "1"; }));
  std::printf("recall %.3f, precision %.3f\n", flagged["1"] / hazards, flagged["1"] / (flagged["1"] + flagged["0"]));
  CHECK((flagged["1"] / hazards >= recall && flagged["1"] / (flagged["1"] + flagged["0"]) >= precision));
}

TEST_CASE("the vocabulary meets its targets on the model-labelled English set and the public Chinese one") {
  if (skipped()) return;
  std::map<std::string, std::string> labels;
  for (const std::string& line : lines_of(samples / "labelled/microwaves_safety_model_labelled.csv"))
    labels[cells_of(line, ',').at(0)] = cells_of(line, ',').at(1).substr(0, 1);
  check_safety(samples / "reviews/amazon_us_microwaves.tsv", labels, 0.85, 0.75);

  labels.clear();
  std::string table = "review_id\trating\ttext\n";
  for (std::string line : lines_of(samples / "labelled/food_safety_zh.tsv")) {
    std::erase(line, '"');
    table += sg::concat(labels.size(), "\t1\t", line.substr(line.find('\t') + 1), '\n');
    labels.emplace(std::to_string(labels.size()), line.substr(0, 1));
  }
  const TempDir folder;
  check_safety(folder.write("reviews.tsv", table), labels, 0.70, 0.70);
}

}  // namespace
}  // namespace testing
