#include <cctype>
#include <cmath>

#include "report/raster.hpp"

namespace frustum {
namespace {

// Three dots by five. Each octal digit is a row, the top one first.
int GlyphOf(unsigned char letter) {
  constexpr std::string_view kLetters = "0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZ";
  constexpr std::array kGlyphs{075557, 026227, 071747, 071717, 055711, 074717, 074757, 071111,
                               075757, 075717, 025755, 065656, 034443, 065556, 074647, 074644,
                               034553, 055755, 072227, 011152, 055655, 044447, 057755, 065555,
                               025552, 065644, 025573, 065655, 034216, 072222, 055557, 055552,
                               055775, 055255, 055222, 071247};
  constexpr int kDash = 0700;
  const std::size_t place = kLetters.find(static_cast<char>(std::toupper(letter)));
  if (place != std::string_view::npos) return kGlyphs[place];
  return letter == ' ' ? 0 : kDash;
}

}  // namespace

void DrawText(Image& image, int left, int top, int dot, std::string_view text, const Rgb& paper) {
  Fill(image, left, top, left + dot * (4 * static_cast<int>(text.size()) + 1), top + 7 * dot,
       paper);
  for (const char letter : text) {
    for (int bit = 0; bit < 15; ++bit) {
      if ((GlyphOf(letter) >> bit & 1) == 0) continue;
      const int x = left + dot * (3 - bit % 3);
      const int y = top + dot * (5 - bit / 3);
      Fill(image, x, y, x + dot, y + dot, {});
    }
    left += 4 * dot;
  }
}

}  // namespace frustum
