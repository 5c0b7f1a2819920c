#pragma once

#include <cstddef>
#include <filesystem>
#include <string>
#include <string_view>
#include <vector>

// The parts that the pages share. Arguments named `html` are markup; all others are plain text.

namespace frustum {

using Row = std::vector<std::string>;

std::string Escaped(std::string_view text);

/// 1234567 as 1,234,567.
std::string Grouped(std::size_t count);

/// "1 scene" or "1,200 scenes".
std::string Counted(std::size_t count, std::string_view noun);

/// Seconds, minutes or hours, as suits the length.
std::string FormatDuration(double seconds);

std::string Paragraph(std::string_view text);

/// A paragraph that must not be overlooked.
std::string Callout(std::string_view text);

/// One of a page's headline figures.
std::string Tile(std::string_view value, std::string_view name);

/// `head` may be empty. The class `numbers` as `style` aligns all but the first column right.
std::string Table(const Row& head, const std::vector<Row>& rows, std::string_view style = "");

/// Content that opens on a click.
std::string Folded(std::string_view title, std::string_view html);

std::string Div(std::string_view style, std::string_view html);

struct Section {
  std::string title;
  std::string html;  ///< Without any, the section is left out.
};

/// A whole page, with a link to each section. It runs no script and loads nothing.
std::string FormatPage(std::string_view title, const std::vector<Section>& sections);

/// Whether the file is a page with this title, and so not one of the user's own.
bool IsPage(const std::filesystem::path& path, std::string_view title);

/// Whether there is no such file, or only such a page.
bool MayWritePage(const std::filesystem::path& path, std::string_view title);

std::string_view PageStyle();

}  // namespace frustum
