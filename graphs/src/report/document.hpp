#pragma once

#include <stepgraph/detail/text.hpp>
#include <variant>

#include "../say.hpp"

namespace stepgraph::shop {

/// A report as parts that each output form lays out in its own way. Every text is plain, and is escaped there.
struct Document {
  struct Heading {
    std::string text;
  };
  struct Paragraph {
    std::string text;
  };
  struct Figure {
    std::string label;
    std::string value;
  };
  struct Bullet {
    std::string text;
    std::optional<Severity> severity{};
  };
  struct Grid {
    TextRows rows;                       ///< The first is the heading.
    std::vector<Severity> severities{};  ///< Of the other rows, if they have any.
    std::size_t brief_rows = 10;         ///< How many a brief form shows.
  };
  struct Bar {
    std::string label;
    double value;
    std::string text;
    bool is_marked;
  };
  /// Only HTML draws it.
  struct Chart {
    std::string title;
    std::vector<Bar> bars;
  };
  using Part = std::variant<Heading, Paragraph, std::vector<Figure>, std::vector<Bullet>, Grid, Chart>;

  Say say;
  std::string title{};
  std::vector<Part> parts{};

  [[nodiscard]] std::string label(Severity severity) const;
};

/// Brief. `aligned` pads its tables for a terminal.
[[nodiscard]] std::string to_text(const Document& document, bool aligned);
[[nodiscard]] std::string to_markdown(const Document& document);
/// One page that loads nothing and runs no script. `brief` leaves out the rows that are otherwise folded away.
[[nodiscard]] std::string to_html(const Document& document, bool brief = false);

template <class... Cases>
struct Overloaded : Cases... {
  using Cases::operator()...;
};
template <class... Cases>
Overloaded(Cases...) -> Overloaded<Cases...>;

}  // namespace stepgraph::shop
