// Reads a cell as a date, a time and an amount, and as a state's time and duration. What is read must come back the
// same from its own spelling.

#include <stepgraph/codec.hpp>

#include "../../graphs/src/files/dates.hpp"
#include "../../graphs/src/files/numbers.hpp"

namespace {

template <class T>
void read_as_state(const std::string& text) try {
  const T value = stepgraph::from_json<T>(stepgraph::Json(text));
  if (stepgraph::from_json<T>(stepgraph::to_json(value)) != value) std::abort();
} catch (const stepgraph::Error&) {
  return;
}

}  // namespace

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) try {
  using namespace stepgraph::shop;
  // A file is decoded before its cells are read.
  const std::string cell = stepgraph::valid_utf8({reinterpret_cast<const char*>(data), size});
  read_as_state<stepgraph::Time>(cell);
  read_as_state<std::chrono::seconds>(cell);
  read_as_state<std::chrono::duration<double>>(cell);
  for (const bool year_first : {false, true}) {
    const auto date = read_date(cell, year_first).first;
    if (date && read_date(stepgraph::format_date(*date)).first != date) std::abort();
  }
  (void)read_time_of_day(cell);
  (void)currency_in(cell, "USD");
  const auto amount = read_number(cell).first;
  if (amount && read_number(amount->text()).first != amount) std::abort();
  return 0;
} catch (const stepgraph::Error&) {
  return 0;
}
