#include "results/compare/phoronix/composite.hpp"

namespace flagcost::compare::phoronix {
namespace {

constexpr std::size_t largest_file = std::size_t{512} << 20U;
constexpr int deepest_nesting = 64;
constexpr std::string_view root_name = "PhoronixTestSuite";

} // namespace

Composite::Composite(const fs::path& file)
    : _name(file.string()), _bytes(read_file(file, largest_file + 1)) {
  if (_bytes.size() > largest_file) {
    fail("{} is not a flagcost result file, and is over {} MiB, the limit for a composite.xml; if "
         "it is one, split it",
         _name, largest_file >> 20U);
  }
  const pugi::xml_parse_result parsed =
      _xml.load_buffer(_bytes.data(), _bytes.size(), pugi::parse_default | pugi::parse_doctype);
  _has_lines = parsed.encoding == pugi::encoding_utf8;
  if (!parsed && root().name() != root_name) {
    fail(
        "{} is not a flagcost result file, and no composite.xml; `flagcost run -o FILE` writes one",
        _name);
  }
  if (!parsed) {
    refuse_at(parsed.offset,
              fmt::format("the XML is broken ({}); the file may be cut short, so fetch it again",
                          lower_case(parsed.description())));
  }
  if (const std::size_t valid = utf8_length(_bytes); _has_lines && valid < _bytes.size()) {
    refuse_at(static_cast<std::ptrdiff_t>(valid), "this is not UTF-8; save the file as UTF-8");
  }
  check_shape();
}

void Composite::check_shape() const {
  for (const auto& node : _xml.children()) {
    if (node.type() == pugi::node_doctype && contains(node.value(), "<!ENTITY")) {
      refuse(node, "flagcost does not expand entities; write their text in their place");
    }
    if (node.type() == pugi::node_element && node != root()) {
      refuse(node, "a second document starts here; give each its own file, and name them all");
    }
  }
  if (root().name() != root_name) {
    refuse(
        root(),
        fmt::format("this is no composite.xml, which starts with <PhoronixTestSuite> and not <{}>",
                    root().name()));
  }
  if (const auto old = root().child("Benchmark")) {
    refuse(old, "this is the legacy 2008 schema of the Phoronix Test Suite (<Benchmark> in place "
                "of <Result>), which flagcost does not read; use a file from version 3 or later");
  }
  const std::string too_deep = join(Strings(deepest_nesting + 1, "node()"), "/");
  if (const auto found = root().select_node(too_deep.c_str())) {
    refuse(found.node(),
           fmt::format("elements are nested over {} deep, where a composite.xml has 5 levels",
                       deepest_nesting));
  }
}

std::string Composite::text(const pugi::xml_node& parent, const char* name) const {
  const pugi::xml_node element = parent.child(name);
  if (const auto again = element.next_sibling(name)) {
    refuse(again, fmt::format("<{}> has a second <{}>; leave one out", parent.name(), name));
  }
  std::string all;
  for (const auto& piece : element.children()) {
    all += piece.value();
  }
  return std::string(trim(all));
}

Json Composite::json(const pugi::xml_node& parent) const {
  const std::string source = text(parent, "JSON");
  const auto within_limit = [&](int depth, Json::parse_event_t, Json&) {
    if (depth > deepest_nesting) {
      refuse(parent.child("JSON"), fmt::format("the JSON is nested over {} deep", deepest_nesting));
    }
    return true;
  };
  // Broken JSON is ignored, because it holds only details and real files have it mangled. The slow
  // check of the depth is needed only if there are enough brackets.
  const bool deep =
      std::ranges::count_if(source, [](char c) { return c == '[' || c == '{'; }) > deepest_nesting;
  Json parsed = Json::parse(source, deep ? Json::parser_callback_t(within_limit) : nullptr, false);
  return parsed.is_object() ? parsed : Json::object();
}

void Composite::refuse(const pugi::xml_node& node, const std::string& cause) const {
  refuse_at(node.offset_debug(), cause);
}

void Composite::refuse_at(std::ptrdiff_t offset, const std::string& cause) const {
  if (!_has_lines || offset < 0) {
    fail("{}: {}", _name, cause);
  }
  const std::string before = _bytes.substr(0, static_cast<std::size_t>(offset)) + ".";
  fail("{}:{}: {}", _name, lines(before).size(), cause);
}

std::string text_in(const Json& object, const char* key) {
  const auto found = object.find(key);
  return found != object.end() && found->is_string() ? found->get<std::string>() : "";
}

} // namespace flagcost::compare::phoronix
