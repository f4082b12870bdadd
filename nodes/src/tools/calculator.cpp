#include <numbers>
#include <stepgraph/tools.hpp>

namespace stepgraph {
namespace {

class Calculation {
 public:
  explicit Calculation(std::string_view text) : rest_(text) {}

  double whole() {
    const double value = sum();
    if (peek() != '\0' || !rest_.empty()) fail();
    if (!std::isfinite(value)) throw std::invalid_argument("the result is not a finite number");
    return value;
  }

 private:
  char peek() {
    rest_.remove_prefix(std::min(rest_.find_first_not_of(" \t\n"), rest_.size()));
    return rest_.empty() ? '\0' : rest_.front();
  }

  bool take(std::string_view symbol) {
    return peek(), rest_.starts_with(symbol) && (rest_.remove_prefix(symbol.size()), true);
  }
  [[noreturn]] void fail() const {
    throw std::invalid_argument(rest_.empty() ? "the expression ends too soon"
                                              : concat("cannot read ", quote(valid_utf8(rest_.substr(0, 20)))));
  }

  double sum() {
    for (double value = product();;) {
      if (take("+")) {
        value += product();
      } else if (take("-")) {
        value -= product();
      } else {
        return value;
      }
    }
  }

  double product() {
    for (double value = signed_power();;) {
      const char operation = peek();
      if (!take("*") && !take("/") && !take("%")) return value;
      const double operand = signed_power();
      if (operation != '*' && operand == 0) throw std::invalid_argument("it divides by zero");
      value = operation == '*' ? value * operand : operation == '/' ? value / operand : std::fmod(value, operand);
    }
  }

  double signed_power() {
    if (++depth_ > 100) throw std::invalid_argument("the expression nests over 100 levels");
    double value = take("-") ? -signed_power() : take("+") ? signed_power() : operand();
    if (take("^") || take("**")) value = std::pow(value, signed_power());
    return --depth_, value;
  }

  double operand() {
    if (take("(")) {
      const double value = sum();
      return take(")") ? value : (fail(), 0);
    }
    if (take("pi")) return std::numbers::pi;
    if (const std::size_t open = rest_.find('(');
        std::isalpha(static_cast<unsigned char>(peek())) != 0 && open != std::string_view::npos)
      return call(rest_.substr(0, open));
    double value = 0;
    const auto [end, error] = std::from_chars(rest_.data(), rest_.data() + rest_.size(), value);
    if (error != std::errc{}) fail();
    rest_.remove_prefix(static_cast<std::size_t>(end - rest_.data()));
    return value;
  }

  double call(std::string_view name) {
    static const std::map<std::string_view, double (*)(double)> functions{
        {"abs", std::fabs}, {"sqrt", std::sqrt},   {"ln", std::log},    {"log10", std::log10},
        {"exp", std::exp},  {"floor", std::floor}, {"ceil", std::ceil}, {"round", std::round}};
    if (!functions.contains(name) && name != "min" && name != "max") fail();
    rest_.remove_prefix(name.size() + 1);
    std::vector<double> values{sum()};
    while (take(",")) values.push_back(sum());
    if (!take(")")) fail();
    if (name == "min" || name == "max") return name == "min" ? std::ranges::min(values) : std::ranges::max(values);
    if (name == "round" && values.size() == 2) return round_to(values[0], values[1]);
    if (values.size() != 1) throw std::invalid_argument(concat(name, " takes one number"));
    return functions.at(name)(values[0]);
  }

  /// As on paper: 2.675 is stored a little low, and must still round up.
  static double round_to(double value, double places) {
    return std::round(value * std::pow(10, places) * (1 + 1e-15)) / std::pow(10, places);
  }

  std::string_view rest_;
  int depth_ = 0;
};

struct Formula {
  std::string expression;
};
BOOST_DESCRIBE_STRUCT(Formula, (), (expression))

}  // namespace

double calculate(std::string_view expression) { return Calculation(expression).whole(); }

Tool calculator_tool() {
  const auto work_out = [](const Formula& given) {
    std::array<char, 32> digits{};
    std::snprintf(digits.data(), digits.size(), "%.15g", calculate(given.expression));
    return std::string(digits.data());
  };
  return tool("calculate",
              "Works out arithmetic, to 15 digits: + - * / % ^, abs, sqrt, ln, log10, exp, floor, ceil, round(x, "
              "places), min, max",
              work_out, {.safe_to_repeat = true});
}

}  // namespace stepgraph
