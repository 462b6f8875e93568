// yaml-cpp's own tree hides repeated keys and allows cycles, so this one is built from the parser's events.
#include "app/config/document.hpp"

#include <fmt/format.h>
#include <yaml-cpp/eventhandler.h>
#include <yaml-cpp/exceptions.h>
#include <yaml-cpp/parser.h>

#include <algorithm>
#include <map>
#include <set>
#include <sstream>

#include "app/config/spelling.hpp"
#include "solver/errors.hpp"

namespace maxent::config {
namespace {

/// The text, line by line, for messages and for the slips that the parser misreports or lets through.
class Lines {
 public:
  Lines(const std::string& text, std::string name) : name_(std::move(name)) {
    std::istringstream stream(text);
    for (std::string line; std::getline(stream, line);) lines_.push_back(line);
  }

  [[nodiscard]] std::string_view at(int line) const {
    return line >= 1 && line <= std::ssize(lines_) ? lines_[line - 1] : std::string_view();
  }

  [[nodiscard]] InputError error(int line, std::string_view message) const {
    const std::string_view text = trimmed(at(line));
    return InputError{fmt::format("{}:{}: {}{}", name_, line, message, text.empty() ? "" : ", in " + shown(text))};
  }

  /// Tabs are legal only inside brackets, as in JSON. No-break spaces come with text copied from a web page.
  void refuse_false_spaces() const {
    for (int line = 1; line <= std::ssize(lines_); ++line) {
      const std::string_view text = trimmed(at(line));
      if (text.starts_with('{')) return;
      if (text.empty() || text.starts_with('#')) continue;
      if (at(line).find('\t') < at(line).find(text.front())) throw error(line, "indent with spaces, not a tab");
      if (text.starts_with("\u00a0") || text.substr(text.find(':') + 1).starts_with("\u00a0")) {
        throw error(line, "type a plain space in place of the no-break space");
      }
    }
  }

  /// An unclosed quote would take in the lines below it.
  void refuse_open_quote(int line) const {
    const std::string_view text = at(line);
    const auto opening = text.find_first_of("\"'");
    if (opening != std::string_view::npos && text.find(text[opening], opening + 1) == std::string_view::npos) {
      throw error(line, "the quote is not closed on its line");
    }
  }

 private:
  std::string name_;
  std::vector<std::string> lines_;
};

/// Replaces each `<<` entry by those entries of its maps that the map does not have itself.
void apply_merges(Node& map) {
  if (std::ranges::find(map.children, "<<", &Node::key) == map.children.end()) return;
  std::vector<Node> merged;
  std::vector<Node> sources;
  for (Node& child : map.children) {
    if (child.key == "<<" && child.shape == Node::Shape::list) {
      std::ranges::move(child.children, std::back_inserter(sources));
    } else {
      (child.key == "<<" && child.shape == Node::Shape::map ? sources : merged).push_back(std::move(child));
    }
  }
  std::set<std::string> keys;
  for (const Node& child : merged) keys.insert(child.key);
  for (Node& source : sources) {
    for (Node& child : source.children) {
      if (keys.insert(child.key).second) merged.push_back(std::move(child));
    }
  }
  map.children = std::move(merged);
}

class TreeBuilder final : public YAML::EventHandler {
 public:
  explicit TreeBuilder(const Lines& lines) : lines_(lines) {}
  Node take_root() { return std::move(root_); }

  void OnDocumentStart(const YAML::Mark& /*mark*/) override {}
  void OnDocumentEnd() override {}
  void OnNull(const YAML::Mark& mark, YAML::anchor_t anchor) override { add({.line = mark.line + 1}, anchor); }

  void OnAlias(const YAML::Mark& mark, YAML::anchor_t anchor) override {
    const auto target = anchors_.find(anchor);
    if (target == anchors_.end()) throw lines_.error(mark.line + 1, "the alias refers to a value that contains it");
    count(target->second, open_.size(), mark.line + 1);
    add(target->second, YAML::NullAnchor);
  }

  void OnScalar(const YAML::Mark& mark, const std::string& tag, YAML::anchor_t anchor,
                const std::string& text) override {
    const bool is_quoted = tag == "!";
    if (is_quoted && mark.line != last_quoted_line_) lines_.refuse_open_quote(mark.line + 1);
    if (is_quoted) last_quoted_line_ = mark.line;
    add({.shape = Node::Shape::scalar, .text = text, .line = mark.line + 1}, anchor);
  }

  void OnSequenceStart(const YAML::Mark& mark, const std::string& /*tag*/, YAML::anchor_t anchor,
                       YAML::EmitterStyle::value /*style*/) override {
    open({.shape = Node::Shape::list, .line = mark.line + 1}, anchor);
  }
  void OnMapStart(const YAML::Mark& mark, const std::string& /*tag*/, YAML::anchor_t anchor,
                  YAML::EmitterStyle::value /*style*/) override {
    open({.shape = Node::Shape::map, .line = mark.line + 1}, anchor);
  }
  void OnSequenceEnd() override { close(); }
  void OnMapEnd() override { close(); }

 private:
  struct Open {
    Node node;
    YAML::anchor_t anchor = YAML::NullAnchor;
    std::optional<Node> key;  ///< read, and waiting for its value
  };

  /// Charges a value and all within it against the limits.
  void count(const Node& node, std::size_t depth, int line) {
    bytes_ += node.text.size() + node.key.size();
    if (++values_ > most_config_values || bytes_ > most_config_bytes) {
      throw lines_.error(line, fmt::format("a config may hold {} values and {} bytes at most, with aliases expanded",
                                           most_config_values, most_config_bytes));
    }
    if (depth > deepest_config_nesting) {
      throw lines_.error(line, fmt::format("a config may nest {} levels deep at most", deepest_config_nesting));
    }
    for (const Node& child : node.children) count(child, depth + 1, line);
  }

  void open(Node node, YAML::anchor_t anchor) {
    count(node, open_.size(), node.line);
    open_.push_back({std::move(node), anchor, {}});
  }

  void close() {
    Open done = std::move(open_.back());
    open_.pop_back();
    apply_merges(done.node);
    add(std::move(done.node), done.anchor);
  }

  void add(Node node, YAML::anchor_t anchor) {
    if (node.children.empty()) count(node, open_.size(), node.line);
    if (anchor != YAML::NullAnchor) anchors_[anchor] = node;
    if (open_.empty()) {
      if (node.shape == Node::Shape::empty) return;
      if (root_.shape != Node::Shape::empty) throw lines_.error(node.line, "a second document starts here");
      root_ = std::move(node);
      return;
    }
    Open& parent = open_.back();
    if (parent.key) {
      node.key = std::move(parent.key->text);
      node.line = parent.key->line;
      parent.key.reset();
    } else if (parent.node.shape == Node::Shape::map) {
      if (node.shape != Node::Shape::scalar) throw lines_.error(node.line, "a key must be a name");
      parent.key = std::move(node);
      return;
    }
    parent.node.children.push_back(std::move(node));
  }

  const Lines& lines_;
  Node root_;
  std::vector<Open> open_;
  std::map<YAML::anchor_t, Node> anchors_;
  std::size_t values_ = 0;
  std::size_t bytes_ = 0;
  int last_quoted_line_ = -1;
};

}  // namespace

Node parse_document(std::string text, const std::string& name) {
  if (text.size() > most_config_bytes) {
    throw InputError(fmt::format("{}: a config may have {} bytes at most", name, most_config_bytes));
  }
  // YAML also ends a line at a lone CR, but yaml-cpp does not.
  if (text.find('\n') == std::string::npos) std::ranges::replace(text, '\r', '\n');
  const Lines lines(text, name);
  lines.refuse_false_spaces();
  TreeBuilder builder(lines);
  try {
    std::istringstream stream(text);
    YAML::Parser parser(stream);
    // The parser finds empty documents without end in text such as ",".
    constexpr int most_documents = 8;
    for (int documents = 1; parser.HandleNextDocument(builder); ++documents) {
      if (documents > most_documents) throw InputError(name + ": not valid YAML: look for a stray comma or bracket");
    }
  } catch (const YAML::Exception& problem) {
    throw lines.error(problem.mark.line + 1,
                      fmt::format("not valid YAML ({}): check the indentation, quotes and the space after each colon, "
                                  "here and on the line above",
                                  problem.msg));
  }
  return builder.take_root();
}

}  // namespace maxent::config
