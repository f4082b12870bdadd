#pragma once

#include <boost/unordered/unordered_flat_map.hpp>

#include "../files/export.hpp"

namespace stepgraph::shop {

struct Category {
  std::string name;
  Concern concern;
};

/// The words that tell what a review is about. data/vocabulary.txt explains how they are written.
class Vocabulary {
 public:
  struct Hit {
    const Category* category;
    double position;  ///< From 0 at the start of the sentence to 1 at its end.
  };

  /// The built-in words, and over them those of `own` if there is one. Throws `Errc::invalid_input`.
  explicit Vocabulary(const Export* own = nullptr);

  /// The terms in one sentence that are not negated. Those marked as weak count only if `trusts_weak`.
  [[nodiscard]] std::vector<Hit> search(std::string_view sentence, bool trusts_weak) const;
  [[nodiscard]] const std::vector<Category>& categories() const { return categories_; }

 private:
  enum class Part : std::uint8_t { none, term, harmless, negator, filler };
  struct Meaning {
    Part part = Part::none;
    bool is_weak = false;
    std::uint16_t category = 0;
  };
  struct Match {
    std::size_t end = 0;
    Meaning meaning{};
  };

  void read_line(std::string_view line);
  void open_section(std::string_view name);
  void add(std::string_view term, Meaning meaning);
  [[nodiscard]] std::uint32_t follow(std::uint32_t node, char edge) const;
  void extend(std::string_view text, std::size_t at, std::uint32_t node, Match& longest) const;
  [[nodiscard]] bool is_negated_afterwards(std::string_view rest) const;

  std::vector<Category> categories_;
  std::vector<std::string> late_negators_;
  // A trie of the terms' bytes. Node 0 is its root.
  boost::unordered_flat_map<std::uint64_t, std::uint32_t> edges_;
  struct Node {
    Meaning meaning{};
    bool has_wildcard = false;
  };
  std::vector<Node> nodes_{1};
  std::optional<Meaning> section_;  ///< `Part::none` among the late negators.
};

}  // namespace stepgraph::shop
