// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#include "logs/forms/html.h"

#include <fmt/format.h>
#include <gumbo.h>

#include <algorithm>
#include <cmath>
#include <memory_resource>
#include <vector>

#include "base/error.h"
#include "base/strings.h"

namespace rdmatrace {
namespace {

bool is_one_of(GumboTag tag, std::initializer_list<GumboTag> tags) {
  return std::find(tags.begin(), tags.end(), tag) != tags.end();
}

bool is_block(GumboTag tag) {
  return is_one_of(tag, {GUMBO_TAG_DIV, GUMBO_TAG_P, GUMBO_TAG_PRE, GUMBO_TAG_BLOCKQUOTE,
                         GUMBO_TAG_TR, GUMBO_TAG_LI, GUMBO_TAG_HR, GUMBO_TAG_H1, GUMBO_TAG_H2,
                         GUMBO_TAG_H3, GUMBO_TAG_H4, GUMBO_TAG_DT, GUMBO_TAG_DD});
}

bool keeps_line_ends(const GumboElement& element) {
  const GumboAttribute* style = gumbo_get_attribute(&element.attributes, "style");
  return is_one_of(element.tag, {GUMBO_TAG_PRE, GUMBO_TAG_TEXTAREA}) ||
         (style != nullptr &&
          (contains(style->value, "space:pre") || contains(style->value, "space: pre")));
}

// At most, since a browser closes some that this leaves open.
size_t depth_of(std::string_view html) {
  static const auto unclosed = split("br col dd dt hr img input li link meta p td th tr wbr", " ");
  std::vector<std::string> open;
  size_t deepest = 0;
  for (size_t at = 0; (at = html.find('<', at)) != std::string_view::npos;) {
    const bool closes = html.substr(++at).starts_with('/');
    const std::string_view rest = html.substr(at + (closes ? 1 : 0), 32);
    const std::string name = lower_case(rest.substr(0, rest.find_first_of(" \t\r\n/>")));
    if (name.empty() || name[0] < 'a' ||
        std::find(unclosed.begin(), unclosed.end(), name) != unclosed.end())
      continue;
    if (!closes) open.push_back(name);
    if (closes && !open.empty() && open.back() == name) open.pop_back();
    deepest = std::max(deepest, open.size());
  }
  return deepest;
}

// Takes the rest of a tag from `html`.
size_t count_attributes(std::string_view& html) {
  size_t words = 0;
  for (size_t at = 0; (at = html.find_first_of(" \t\r\n\f/=>", at)) != std::string_view::npos;) {
    const char mark = html[at++];
    if (mark == '>') {
      html.remove_prefix(at);
      return words;
    }
    ++words;
    if (mark != '=') continue;
    at = html.find_first_not_of(" \t\r\n\f", at);
    if (at < html.size() && (html[at] == '"' || html[at] == '\'')) at = html.find(html[at], at + 1);
  }
  html = {};
  return words;
}

// The parser compares each attribute with all others of its tag, and pools those of all <html>
// and <body> tags. This many in one tag would cost as much as the whole page's.
double weight_of_attributes(std::string_view html) {
  double squares = 0;
  double pooled = 0;
  for (size_t at = 0; (at = html.find('<')) != std::string_view::npos;) {
    html.remove_prefix(at + 1);
    if (html.empty() || (html[0] < 'A' && html[0] != '/')) continue;
    const bool pools = starts_in_any_case(html, "html") || starts_in_any_case(html, "body");
    const auto count = static_cast<double>(count_attributes(html));
    (pools ? pooled : squares) += pools ? count : count * count;
  }
  return std::sqrt(squares + pooled * pooled);
}

// Freed as a whole: the parser would recurse to free its tree. It reopens each unclosed <b> in
// every paragraph, so a small page can still make a huge one.
class TreeMemory {
 public:
  void* take(size_t size) {
    const size_t padded = size + alignof(void*);
    if (padded > left_) throw std::bad_alloc();
    left_ -= padded;
    return pool_.allocate(size, alignof(void*));
  }

 private:
  std::pmr::monotonic_buffer_resource pool_;
  size_t left_ = size_t{384} << 20;
};

class PageText {
 public:
  // Without recursion, since a page may nest to any depth.
  std::string of(const GumboNode& root) {
    open_.push_back({&root.v.element});
    while (!open_.empty()) {
      Open& parent = open_.back();
      if (parent.next < parent.element->children.length) {
        visit(*static_cast<const GumboNode*>(parent.element->children.data[parent.next++]));
        continue;
      }
      if (is_block(parent.element->tag)) end_line();
      if (parent.element->tag == GUMBO_TAG_TD) write(" ");
      open_.pop_back();
    }
    return std::move(text_);
  }

 private:
  struct Open {
    const GumboElement* element;
    bool preformatted = false;
    size_t quotes = 0;
    size_t next = 0;
  };

  void visit(const GumboNode& node) {
    constexpr size_t kMaxQuotes = 8;
    if (node.type == GUMBO_NODE_TEXT || node.type == GUMBO_NODE_WHITESPACE)
      return write(node.v.text.text);
    if (node.type != GUMBO_NODE_ELEMENT) return;
    const GumboElement& element = node.v.element;
    if (is_one_of(element.tag, {GUMBO_TAG_HEAD, GUMBO_TAG_SCRIPT, GUMBO_TAG_STYLE})) return;
    if (element.tag == GUMBO_TAG_BR) text_ += '\n';
    if (is_block(element.tag)) end_line();
    const size_t quotes = open_.back().quotes + (element.tag == GUMBO_TAG_BLOCKQUOTE ? 1 : 0);
    open_.push_back({&element, open_.back().preformatted || keeps_line_ends(element),
                     std::min(quotes, kMaxQuotes)});
  }

  bool at_line_start() const { return text_.empty() || text_.back() == '\n'; }
  void end_line() { text_ += at_line_start() ? "" : "\n"; }

  void write(std::string_view words) {
    const Open& within = open_.back();
    for (const char letter : words) {
      const bool folds =
          !within.preformatted && (letter == ' ' || letter == '\n' || letter == '\t');
      if (folds && (at_line_start() || text_.back() == ' ')) continue;
      if (at_line_start() && within.quotes != 0) text_.append(within.quotes, '>').push_back(' ');
      text_ += folds ? ' ' : letter;
    }
  }

  std::vector<Open> open_;
  std::string text_;
};

}  // namespace

bool is_html(std::string_view text) {
  if (text.starts_with("\xef\xbb\xbf")) text.remove_prefix(3);
  text = trim(text);
  const auto starts = [&](std::string_view tag) { return starts_in_any_case(text, tag); };
  if (starts("<!doctype html") || starts("<html")) return true;
  static const auto tags = split("<!-- <?xml <body <div <head <meta <p <span <table", " ");
  return std::any_of(tags.begin(), tags.end(), starts) &&
         (contains(text, "<br") || contains(text, "</div>") || contains(text, "</p>") ||
          contains(text, "&lt;"));
}

std::string text_of_html(std::string_view html, const std::string& name) {
  // The parser's time for each tag grows with the number of open ones.
  constexpr size_t kMaxDepth = 500;
  constexpr int kMaxAttributes = 20'000;
  constexpr ptrdiff_t kMaxTags = 100'000;
  constexpr size_t kMaxHtml = size_t{16} << 20;
  const auto refusal = [&] {
    return Error(
        fmt::format("{} has HTML of more than {} MiB, {} tags, {} levels or {} attributes in a tag",
                    name, kMaxHtml >> 20, kMaxTags, kMaxDepth, kMaxAttributes),
        "save it as plain text");
  };
  if (html.size() > kMaxHtml || std::count(html.begin(), html.end(), '<') > kMaxTags ||
      depth_of(html) > kMaxDepth || weight_of_attributes(html) > kMaxAttributes)
    throw refusal();
  TreeMemory tree;
  GumboOptions options = kGumboDefaultOptions;
  options.userdata = &tree;
  options.allocator = [](void* from, size_t size) {
    return static_cast<TreeMemory*>(from)->take(size);
  };
  options.deallocator = [](void*, void*) {};
  options.max_errors = 0;
  try {
    return PageText().of(*gumbo_parse_with_options(&options, html.data(), html.size())->root);
  } catch (const std::bad_alloc&) {
    throw refusal();
  }
}

}  // namespace rdmatrace
