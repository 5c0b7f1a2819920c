#include "report/html.hpp"

#include <algorithm>
#include <fstream>

#include <fmt/format.h>

#include "io/json.hpp"

namespace frustum {
namespace {

// IsPage() looks for the title within this many bytes.
constexpr std::size_t kHeadBytes = 512;

constexpr std::string_view kHead = R"(<!doctype html>
<html lang="en">
<meta charset="utf-8">
<title>{0}</title>
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy"
      content="default-src 'none'; img-src data:; style-src 'unsafe-inline'">
<link rel="icon" href="data:,">
<style>{1}</style>
<header><h1>{0}</h1><nav>{2}</nav></header>
<main>
)";

std::string FormatRow(const Row& row, std::string_view tag) {
  std::string html = "<tr>";
  for (const std::string& cell : row) html += fmt::format("<{0}>{1}</{0}>", tag, Escaped(cell));
  return html + "</tr>\n";
}

}  // namespace

std::string Escaped(std::string_view text) {
  std::string html;
  // A file's name may be in any encoding. As JSON, it is UTF-8.
  for (const char letter : nlohmann::json::parse(FormatJson(text)).get<std::string>()) {
    const bool is_markup = std::string_view("&<>\"'").find(letter) != std::string_view::npos;
    html += is_markup ? fmt::format("&#{};", static_cast<int>(letter)) : std::string(1, letter);
  }
  return html;
}

std::string Grouped(std::size_t count) { return fmt::to_string(fmt::group_digits(count)); }

std::string Counted(std::size_t count, std::string_view noun) {
  return fmt::format("{} {}{}", Grouped(count), noun, count == 1 ? "" : "s");
}

std::string FormatDuration(double seconds) {
  if (seconds < 120) return fmt::format("{:.{}f} s", seconds, seconds < 10 ? 2 : 1);
  if (seconds < 7200) return fmt::format("{:.1f} min", seconds / 60);
  return fmt::format("{:.1f} h", seconds / 3600);
}

std::string Paragraph(std::string_view text) { return fmt::format("<p>{}</p>\n", Escaped(text)); }

std::string Callout(std::string_view text) {
  return fmt::format("<p class=\"callout\">{}</p>\n", Escaped(text));
}

std::string Tile(std::string_view value, std::string_view name) {
  return fmt::format("<div><strong>{}</strong>{}</div>", Escaped(value), Escaped(name));
}

std::string Table(const Row& head, const std::vector<Row>& rows, std::string_view style) {
  if (rows.empty()) return "";
  std::string html = fmt::format("<table class=\"{}\">\n", style);
  if (!head.empty()) html += FormatRow(head, "th");
  for (const Row& row : rows) html += FormatRow(row, "td");
  return Div("wide", html + "</table>");
}

std::string Folded(std::string_view title, std::string_view html) {
  if (html.empty()) return "";
  return fmt::format("<details><summary>{}</summary>\n{}</details>\n", Escaped(title), html);
}

std::string Div(std::string_view style, std::string_view html) {
  return html.empty() ? "" : fmt::format("<div class=\"{}\">{}</div>\n", style, html);
}

std::string FormatPage(std::string_view title, const std::vector<Section>& sections) {
  std::string links;
  std::string body;
  for (const Section& section : sections) {
    if (section.html.empty()) continue;
    const std::string name = Escaped(section.title);
    std::string id = name;
    std::ranges::replace(id, ' ', '-');
    links += fmt::format(R"(<a href="#{}">{}</a>)", id, name);
    body += fmt::format("<section id=\"{}\"><h2>{}</h2>\n{}</section>\n", id, name, section.html);
  }
  return fmt::format(kHead, Escaped(title), PageStyle(), links) + body + "</main>\n</html>\n";
}

bool IsPage(const std::filesystem::path& path, std::string_view title) {
  if (std::error_code ignored; !is_regular_file(path, ignored)) return false;
  std::string head(kHeadBytes, '\0');
  std::ifstream(path).read(head.data(), std::ssize(head));
  return head.find(fmt::format("<title>{}</title>", title)) != std::string::npos;
}

bool MayWritePage(const std::filesystem::path& path, std::string_view title) {
  std::error_code ignored;
  return !exists(symlink_status(path, ignored)) || IsPage(path, title);
}

}  // namespace frustum
