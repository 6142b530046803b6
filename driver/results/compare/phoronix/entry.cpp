#include "results/compare/phoronix/composite.hpp"

#include <fmt/format.h>

#include <cmath>

namespace flagcost::compare::phoronix {
namespace {

Json json_of_term(const LogTerm& term) {
  const stats::Estimate& estimate = term.estimate;
  return {estimate.centre,         estimate.errors,        estimate.freedom,
          estimate.least_error,    estimate.in_time_order, term.spans_workloads,
          estimate.bias_allowance, estimate.layouts,       estimate.layout_count};
}

LogTerm term_from(const Json& json) {
  LogTerm term{.spans_workloads = json.at(5).get<bool>()};
  term.estimate = {json.at(0).get<double>(), json.at(1).get<std::vector<double>>(),
                   json.at(2).get<double>(), json.at(3).get<double>(), json.at(4).get<bool>()};
  if (stats::Estimate& estimate = term.estimate; json.size() > 6) {
    json.at(6).get_to(estimate.bias_allowance);
    json.at(7).get_to(estimate.layouts);
    json.at(8).get_to(estimate.layout_count);
    constexpr unsigned most_layouts = 100'000;
    if (!estimate.layouts.empty() &&
        (estimate.layouts.size() != estimate.errors.size() || estimate.layout_count < 2 ||
         std::ranges::max(estimate.layouts) > most_layouts)) {
      fail("an estimate's layouts do not fit its rounds");
    }
  }
  if (term.estimate.freedom != 0 && term.estimate.freedom < 1) {
    fail("an estimate has {} degrees of freedom", term.estimate.freedom);
  }
  // These are logarithms, and larger ones would overflow.
  constexpr double largest = 100;
  const double size = std::abs(term.estimate.centre) + stats::standard_error(term.estimate);
  if (std::isnan(size) || size > largest) {
    fail("an estimate is out of range");
  }
  return term;
}

// Takes over the estimates that an export by flagcost stored.
void restore(Entry& entry, const Json& own, double precision) {
  Cell& cell = entry.cell;
  if (own.at("n") == 0) {
    cell.samples.clear();
  }
  cell.standard_error =
      own.at("se").is_null() ? std::nullopt : std::optional(own.at("se").get<double>());
  cell.method = from_name<MethodId>(own.at("method").get<std::string>());
  cell.log_cost = term_from(own.at("log_cost"));
  if (own.contains("log_ratio")) {
    cell.compare(transformed(own.at("log_ratio"), term_from), precision);
    entry.baseline_value = own.at("baseline_value").get<double>();
    cell.basis = from_name<Basis>(own.at("basis").get<std::string>());
  }
}

// Estimates the error of a Value from its samples. It is usually their mean, but may be rounded, or
// be their least or greatest. The steps are what the last digits of the Value and samples are
// worth.
void estimate_cost(Entry& entry, double step, double sample_step, const Metric& metric) {
  Cell& cell = entry.cell;
  const double sign = metric.cost_sign();
  const stats::Estimate mean = stats::plain_mean(cell.samples);
  const auto [least, greatest] = std::ranges::minmax(cell.samples);
  const double rounding = step + sample_step;
  stats::Estimate cost = stats::scaled(mean, sign / cell.value);
  cost.in_time_order = false; // there are usually too few samples to show drift
  const double error = stats::standard_error(cost);
  cost.least_error = step / std::sqrt(12.0) / cell.value;
  if (least == greatest) {
    cost.least_error = std::max(cost.least_error, sample_step / std::sqrt(12.0) / cell.value);
  }
  if (cell.value < least - rounding || cell.value > greatest + rounding) {
    cost = {};
    entry.note = "the Value lies outside its own samples, so it has no interval";
  } else if (std::abs(cell.value - mean.centre) > rounding) {
    cost.least_error = std::max(cost.least_error, error * std::sqrt(mean.freedom + 1));
    entry.note = "the Value is not the mean of its samples, so its interval is that of one run";
  }
  if (cost.freedom > 0) {
    cell.standard_error = error * cell.value;
  }
  cost.centre = sign * std::log(cell.value);
  cell.log_cost = {cost};
}

Cell failure_from(const Json& json, const Json& own) {
  const std::string error = text_in(json, "error");
  Cell cell{.status = Status::run_failed,
            .reason = error.empty() ? "the file has no value" : error};
  if (const std::string status = text_in(own, "status"); !status.empty() && status != "ok") {
    cell.status = from_name<Status>(status);
  }
  return cell;
}

} // namespace

Entry read_entry(const Composite& composite, const pugi::xml_node& node, const Metric& metric,
                 double precision) {
  const auto number_from = [&](const char* element, std::string_view text) {
    const auto number = parse_number(text);
    if (!number) {
      composite.refuse(
          node.child(element),
          fmt::format(
              "'{:.60}' in <{}> is not a number; write it with a decimal point and no separators",
              text, element));
    }
    return *number;
  };
  const Json json = composite.json(node);
  const Json own = json.value("flagcost", Json::object());
  const std::string value = composite.text(node, "Value");
  if (value.empty()) {
    return {failure_from(json, own)};
  }
  Entry entry{{.status = Status::ok, .value = number_from("Value", value)}};
  if (entry.cell.value <= 0) {
    return {{.reason = fmt::format("the value is {}, and a slowdown needs one above zero", value)}};
  }
  double sample_step = 1;
  for (const auto& piece : split(composite.text(node, "RawString"), ':')) {
    if (const std::string_view sample = trim(piece); !sample.empty()) {
      entry.cell.samples.push_back(number_from("RawString", sample));
      sample_step = std::min(sample_step, last_digit_step(sample)); // files omit trailing zeros
    }
  }
  const std::size_t listed = entry.cell.samples.size();
  if (listed == 0) {
    entry.cell.samples = {entry.cell.value};
  }
  if (own.contains("value") && own.at("value") == entry.cell.value && own.at("n") == listed) {
    restore(entry, own, precision);
  } else {
    // A Value like 5 may be 5.00, if it agrees with the samples to their own last digit.
    const double step = last_digit_step(value);
    const double off = std::abs(entry.cell.value - stats::plain_mean(entry.cell.samples).centre);
    estimate_cost(entry, off <= sample_step ? std::min(step, sample_step) : step, sample_step,
                  metric);
  }
  return entry;
}

void write_entry(Markup& xml, const Table& table, const Row& row, std::size_t column) {
  const Cell& cell = row.cells[column];
  Json json{{"flagcost", {{"status", name_of(cell.status)}}}};
  Json& own = json["flagcost"];
  std::string value;
  if (cell.has_value()) {
    value = fmt::format("{}", cell.value);
    own.update({{"value", cell.value},
                {"n", cell.samples.size()},
                {"se", cell.standard_error ? Json(*cell.standard_error) : Json()},
                {"method", name_of(cell.method)},
                {"log_cost", json_of_term(cell.log_cost)}});
  } else {
    json["error"] = cell.reason;
  }
  if (cell.is_compared()) {
    own["basis"] = name_of(cell.basis);
    own["baseline_value"] = row.cells[table.baseline_of(column)].value;
    own["log_ratio"] = transformed(cell.log_ratio, json_of_term);
  }
  xml.add("      <Entry>\n        <Identifier>{}</Identifier>\n        <Value>{}</Value>\n"
          "        <RawString>{}</RawString>\n        <JSON>{}</JSON>\n      </Entry>\n",
          identifier_of(table.study.variants[column].name), value,
          fmt::format("{}", fmt::join(cell.samples, ":")), json_text(json));
}

} // namespace flagcost::compare::phoronix
