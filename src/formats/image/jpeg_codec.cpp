#include <array>
#include <csetjmp>
#include <cstdio>
#include <cstdlib>
#include <string>

// clang-format off: jerror.h needs jpeglib.h first.
#include <jpeglib.h>
#include <jerror.h>
// clang-format on

#include "formats/image/codecs.hpp"
#include "formats/image/image_file.hpp"
#include "frustum/error.hpp"

// libjpeg reports errors by longjmp. So each coder keeps its state in an object that outlives the
// jump, and its functions have no local variable with a destructor. TurboJPEG's interface to the
// same code cannot tell a warning of missing data from the harmless ones that cameras cause.

namespace frustum {
namespace {

class JpegDecoder {
 public:
  explicit JpegDecoder(std::string_view bytes) : bytes_(bytes) {
    jpeg_.err = jpeg_std_error(&errors_);
    jpeg_.client_data = this;
    errors_.error_exit = OnError;
    errors_.emit_message = OnMessage;
  }
  JpegDecoder(const JpegDecoder&) = delete;
  JpegDecoder& operator=(const JpegDecoder&) = delete;
  ~JpegDecoder() { jpeg_destroy_decompress(&jpeg_); }

  Image ReadHeader() {
    // NOLINTNEXTLINE(modernize-avoid-setjmp-longjmp)
    if (setjmp(escape_) != 0) throw Error("bad JPEG: " + std::string(problem_.data()));
    jpeg_create_decompress(&jpeg_);
    jpeg_mem_src(&jpeg_, reinterpret_cast<const unsigned char*>(bytes_.data()), bytes_.size());
    jpeg_read_header(&jpeg_, TRUE);
    return {static_cast<int>(jpeg_.image_width), static_cast<int>(jpeg_.image_height)};
  }

  void Decode(Image& image) {
    // NOLINTNEXTLINE(modernize-avoid-setjmp-longjmp)
    if (setjmp(escape_) != 0) throw Error("bad JPEG: " + std::string(problem_.data()));
    jpeg_.out_color_space = JCS_RGB;
    jpeg_start_decompress(&jpeg_);
    while (jpeg_.output_scanline < jpeg_.output_height) {
      JSAMPROW row = RowOf(image, jpeg_.output_scanline);
      jpeg_read_scanlines(&jpeg_, &row, 1);
    }
  }

 private:
  static void OnError(j_common_ptr jpeg) {
    auto* decoder = static_cast<JpegDecoder*>(jpeg->client_data);
    jpeg->err->format_message(jpeg, decoder->problem_.data());
    std::longjmp(decoder->escape_, 1);  // NOLINT(modernize-avoid-setjmp-longjmp)
  }

  // libjpeg only warns of missing data, and fills in grey.
  static void OnMessage(j_common_ptr jpeg, int /*level*/) {
    const int code = jpeg->err->msg_code;
    if (code == JWRN_JPEG_EOF || code == JWRN_HIT_MARKER || code == JWRN_HUFF_BAD_CODE) {
      OnError(jpeg);
    }
  }

  std::string_view bytes_;
  jpeg_decompress_struct jpeg_{};
  jpeg_error_mgr errors_{};
  std::jmp_buf escape_{};
  std::array<char, JMSG_LENGTH_MAX> problem_{};
};

class JpegEncoder {
 public:
  JpegEncoder() {
    jpeg_.err = jpeg_std_error(&errors_);
    jpeg_.client_data = this;
    errors_.error_exit = OnError;
    errors_.emit_message = [](j_common_ptr, int) {};
  }
  JpegEncoder(const JpegEncoder&) = delete;
  JpegEncoder& operator=(const JpegEncoder&) = delete;
  ~JpegEncoder() {
    jpeg_destroy_compress(&jpeg_);
    std::free(bytes_);
  }

  // The bytes last as long as the encoder.
  std::string_view Encode(const Image& image, int quality) {
    // NOLINTNEXTLINE(modernize-avoid-setjmp-longjmp)
    if (setjmp(escape_) != 0) throw Error("cannot encode a JPEG: " + std::string(problem_.data()));
    jpeg_create_compress(&jpeg_);
    jpeg_mem_dest(&jpeg_, &bytes_, &size_);
    jpeg_.image_width = image.width;
    jpeg_.image_height = image.height;
    jpeg_.input_components = 3;
    jpeg_.in_color_space = JCS_RGB;
    jpeg_set_defaults(&jpeg_);
    jpeg_set_quality(&jpeg_, quality, TRUE);
    jpeg_.optimize_coding = TRUE;
    jpeg_.comp_info[0].h_samp_factor = jpeg_.comp_info[0].v_samp_factor = 1;
    jpeg_start_compress(&jpeg_, TRUE);
    while (jpeg_.next_scanline < jpeg_.image_height) {
      auto* row =
          const_cast<JSAMPLE*>(&image.rgb[std::size_t{3} * jpeg_.next_scanline * image.width]);
      jpeg_write_scanlines(&jpeg_, &row, 1);
    }
    jpeg_finish_compress(&jpeg_);
    return {reinterpret_cast<const char*>(bytes_), size_};
  }

 private:
  static void OnError(j_common_ptr jpeg) {
    auto* encoder = static_cast<JpegEncoder*>(jpeg->client_data);
    jpeg->err->format_message(jpeg, encoder->problem_.data());
    // Tells where the buffer is, which may have moved as it grew.
    if (encoder->bytes_ != nullptr) encoder->jpeg_.dest->term_destination(&encoder->jpeg_);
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

Image ReadJpegHeader(std::string_view bytes) { return JpegDecoder(bytes).ReadHeader(); }

void DecodeJpeg(std::string_view bytes, Image& image) {
  JpegDecoder decoder(bytes);
  decoder.ReadHeader();
  decoder.Decode(image);
}

std::string EncodeJpeg(const Image& image, int quality) {
  return std::string(JpegEncoder().Encode(image, quality));
}

}  // namespace frustum
