#pragma once

#include <map>
#include <stepgraph/codec.hpp>

// How sellers' exports are described to the ready graphs.

namespace stepgraph::shop {

enum class FileKind { sales, stock };
BOOST_DESCRIBE_ENUM(FileKind, sales, stock)

/// What a column means, whatever a format calls it.
enum class Role {
  date,
  sku,
  title,
  quantity,
  price,
  currency,
  order,
  status,
  available,
  inbound,
  location,
  handle,
  option1,
  option2,
  option3
};
BOOST_DESCRIBE_ENUM(Role, date, sku, title, quantity, price, currency, order, status, available, inbound, location,
                    handle, option1, option2, option3)

/// One kind of export. A file is of the format whose columns its header has.
struct Format {
  std::string name{};
  FileKind kind = FileKind::sales;
  /// The headings that each role may have. Letter case, spaces and punctuation do not matter.
  std::map<Role, std::vector<std::string>> columns{};
  std::vector<Role> optional{};
  /// A row with one of these values is not counted.
  std::map<Role, std::vector<std::string>> skip{};
  /// An order id that starts with this is a refund. Without it, a negative quantity is.
  std::string refund_prefix{};
  bool priced_lines_only = false;
  bool fold_sku_case = false;
};
BOOST_DESCRIBE_STRUCT(Format, (),
                      (name, kind, columns, optional, skip, refund_prefix, priced_lines_only, fold_sku_case))

/// For dates such as 01/02/2027, where the file itself does not show which it is.
enum class DateOrder { dmy, mdy };
BOOST_DESCRIBE_ENUM(DateOrder, dmy, mdy)

/// For numbers such as 1.234, where the file itself does not show which it is.
enum class DecimalMark { point, comma };
BOOST_DESCRIBE_ENUM(DecimalMark, point, comma)

/// A list of SKUs, which on the command line may be separated by commas.
struct Skus : std::vector<std::string> {
  using std::vector<std::string>::vector;
};

}  // namespace stepgraph::shop

template <>
struct stepgraph::Codec<stepgraph::shop::Skus> : Codec<std::vector<std::string>> {
  static JsonObject schema(SchemaStack& stack) {
    JsonObject schema = Codec<std::vector<std::string>>::schema(stack);
    schema["format"] = "codes";
    return schema;
  }
};
