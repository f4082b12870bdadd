#pragma once

#include <map>
#include <stepgraph/codec.hpp>

// How sellers' exports are described to the ready graphs. docs/seller-files.md explains each part.

namespace stepgraph::shop {

enum class FileKind { sales, inventory, reviews };
BOOST_DESCRIBE_ENUM(FileKind, sales, inventory, reviews)

/// What a column means, whatever a format calls it.
enum class Column {
  date,
  sku,
  handle,
  option1,
  option2,
  option3,
  title,
  status,
  line_status,
  order,
  quantity,
  price,
  amount,
  discount,
  order_discount,
  order_refund,
  cancelled,
  currency,
  available,
  inbound,
  location,
  unit_cost,
  lead_time,
  min_order,
  case_pack,
  id,
  rating,
  headline,
  text
};
BOOST_DESCRIBE_ENUM(Column, date, sku, handle, option1, option2, option3, title, status, line_status, order, quantity,
                    price, amount, discount, order_discount, order_refund, cancelled, currency, available, inbound,
                    location, unit_cost, lead_time, min_order, case_pack, id, rating, headline, text)

/// Texts by column. Letter case, spaces and punctuation do not matter.
using ByColumn = std::map<Column, std::vector<std::string>>;

/// What a row of a sales file is.
enum class SalesRows {
  order_lines,
  payments,  ///< Posted transactions, so one order's rows may lie on several days.
  totals,    ///< Sums for a day or a product.
};
BOOST_DESCRIBE_ENUM(SalesRows, order_lines, payments, totals)

/// One kind of export. A file is of the format whose columns its header has.
struct Format {
  std::string name{};
  FileKind kind = FileKind::sales;
  ByColumn columns{};  ///< The headings that each may have, the best first.
  std::vector<Column> optional{};
  std::vector<Column> summed{};       ///< Every one of their headings that is there adds up.
  std::string locations_after{};      ///< Each column after this heading is the stock of one location.
  std::vector<std::string> unless{};  ///< A header with one of these is of another format.

  // Rules on a row's cells. A final "*" stands for any ending, and alone for any cell that is not blank.
  ByColumn only{};        ///< Other rows are not counted.
  ByColumn skip{};        ///< These rows are not counted.
  ByColumn skip_order{};  ///< Nor is any other row of their orders.
  ByColumn refund{};      ///< These are refunds. Without such a rule, a negative quantity or amount is one.
  ByColumn refunded{};    ///< These sales were refunded in full, which no other row says.
  ByColumn elsewhere{};   ///< The stock of these rows is kept elsewhere, so it raises no alert.

  SalesRows rows = SalesRows::order_lines;
  std::string currency{};
  bool priced_lines_only = false;
  bool fold_sku_case = false;
  bool bare_quotes = false;  ///< Between tabs, a quote is part of the text.
};
BOOST_DESCRIBE_STRUCT(Format, (),
                      (name, kind, columns, optional, summed, locations_after, unless, only, skip, skip_order, refund,
                       refunded, elsewhere, rows, currency, priced_lines_only, fold_sku_case, bare_quotes))

/// For dates such as 01/02/2027, where the file itself does not show which it is.
enum class DateOrder { dmy, mdy, ymd };
BOOST_DESCRIBE_ENUM(DateOrder, dmy, mdy, ymd)

/// For numbers such as 1.234, where the file itself does not show which it is.
enum class DecimalMark { point, comma };
BOOST_DESCRIBE_ENUM(DecimalMark, point, comma)

/// A list of SKUs or names, which on the command line may be separated by commas.
struct Codes : std::vector<std::string> {
  using std::vector<std::string>::vector;
};

}  // namespace stepgraph::shop

template <>
struct stepgraph::Codec<stepgraph::shop::Codes> : Codec<std::vector<std::string>> {
  static JsonObject schema(SchemaStack& stack) {
    JsonObject schema = Codec<std::vector<std::string>>::schema(stack);
    schema["format"] = "codes";
    return schema;
  }
};
