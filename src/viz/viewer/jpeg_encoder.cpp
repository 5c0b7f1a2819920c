#include "viz/viewer/jpeg_encoder.hpp"

#include <array>
#include <csetjmp>
#include <cstdio>
#include <cstdlib>
#include <string>

#include <jpeglib.h>

#include "frustum/error.hpp"

namespace frustum::viewer {
namespace {

constexpr int kQuality = 90;

// libjpeg reports errors by longjmp, so all that needs a destructor is kept in this object.
class JpegEncoder {
 public:
  JpegEncoder() {
    jpeg_.err = jpeg_std_error(&errors_);
    jpeg_.client_data = this;
    errors_.error_exit = OnError;
  }
  JpegEncoder(const JpegEncoder&) = delete;
  JpegEncoder& operator=(const JpegEncoder&) = delete;
  ~JpegEncoder() {
    jpeg_destroy_compress(&jpeg_);
    std::free(bytes_);
  }

  std::vector<std::uint8_t> Encode(const Image& image) {
    // NOLINTNEXTLINE(modernize-avoid-setjmp-longjmp)
    if (setjmp(escape_) != 0) throw Error("cannot show the image: " + std::string(problem_.data()));
    jpeg_create_compress(&jpeg_);
    jpeg_mem_dest(&jpeg_, &bytes_, &size_);
    jpeg_.image_width = image.width;
    jpeg_.image_height = image.height;
    jpeg_.input_components = 3;
    jpeg_.in_color_space = JCS_RGB;
    jpeg_set_defaults(&jpeg_);
    jpeg_set_quality(&jpeg_, kQuality, TRUE);
    jpeg_start_compress(&jpeg_, TRUE);
    for (std::size_t y = 0; y < jpeg_.image_height; ++y) {
      auto* row = const_cast<JSAMPLE*>(&image.rgb[3 * y * image.width]);
      jpeg_write_scanlines(&jpeg_, &row, 1);
    }
    jpeg_finish_compress(&jpeg_);
    return {bytes_, bytes_ + size_};
  }

 private:
  static void OnError(j_common_ptr jpeg) {
    auto* encoder = static_cast<JpegEncoder*>(jpeg->client_data);
    jpeg->err->format_message(jpeg, encoder->problem_.data());
    // Until this call, `bytes_` may point to a buffer that libjpeg has outgrown and freed.
    if (encoder->jpeg_.dest != nullptr) {
      encoder->jpeg_.dest->term_destination(&encoder->jpeg_);
    }
    std::longjmp(encoder->escape_, 1);  // NOLINT(modernize-avoid-setjmp-longjmp)
  }

  jpeg_compress_struct jpeg_{};
  jpeg_error_mgr errors_{};
  std::jmp_buf escape_{};
  std::array<char, JMSG_LENGTH_MAX> problem_{};
  unsigned char* bytes_ = nullptr;
  unsigned long size_ = 0;
};

}  // namespace

std::vector<std::uint8_t> CompressForViewer(const Image& image) {
  return JpegEncoder().Encode(image);
}

}  // namespace frustum::viewer
