#include <csetjmp>
#include <cstdio>

// These need <cstdio> first, and this order.
#include <jpeglib.h>

#include <jerror.h>

#include "app/formats/limits.hpp"
#include "app/formats/picture.hpp"
#include "app/formats/refusal.hpp"
#include "app/formats/text.hpp"

namespace maxent::formats {
namespace {

constexpr std::string_view exif_start{"Exif\0\0", 6};
constexpr std::string_view profile_start{"ICC_PROFILE\0", 12};  // then the piece's number, and how many there are

/// libjpeg, with its warnings of damaged pixels made errors, and nothing printed.
class JpegReader {
 public:
  JpegReader() {
    info.err = jpeg_std_error(&errors_);
    info.client_data = this;
    errors_.error_exit = [](j_common_ptr common) {
      std::longjmp(static_cast<JpegReader*>(common->client_data)->escape_, 1);
    };
    errors_.emit_message = [](j_common_ptr common, int level) {
      const int code = common->err->msg_code;
      const bool is_harmless = code == JWRN_EXTRANEOUS_DATA || code == JWRN_JFIF_MAJOR || code == JWRN_NOT_SEQUENTIAL ||
                               code == JWRN_ADOBE_XFORM;
      if (level < 0 && !is_harmless) common->err->error_exit(common);
    };
  }
  JpegReader(const JpegReader&) = delete;
  JpegReader& operator=(const JpegReader&) = delete;
  ~JpegReader() { jpeg_destroy_decompress(&info); }

  /// `calls` may hold no object with a destructor.
  template <class Calls>
  void run(const Calls& calls) {
    if (setjmp(escape_) == 0) return calls();
    std::array<char, JMSG_LENGTH_MAX> message{};
    errors_.format_message(reinterpret_cast<j_common_ptr>(&info), message.data());
    refuse("the JPEG file is truncated or damaged: {}", message.data());
  }

  jpeg_decompress_struct info{};

 private:
  jpeg_error_mgr errors_{};
  std::jmp_buf escape_{};
};

}  // namespace

int exif_orientation(std::string_view exif) {
  const auto word = [&](std::size_t at, std::size_t size) {
    return at + size > exif.size() ? 0 : read_word(exif.substr(at, size), exif[0] == 'M');
  };
  constexpr std::uint32_t orientation_tag = 274;
  const std::size_t directory = word(4, 4);
  for (std::size_t entry = 0; entry < word(directory, 2); ++entry) {
    const std::size_t at = directory + 2 + 12 * entry;
    if (const auto value = word(at + 8, 2); word(at, 2) == orientation_tag && value >= 1 && value <= 8)
      return static_cast<int>(value);
  }
  return 1;
}

PictureHeader examine_jpeg(std::string_view bytes, bool whole) {
  JpegReader reader;
  jpeg_decompress_struct& info = reader.info;
  reader.run([&] {
    jpeg_create_decompress(&info);
    jpeg_mem_src(&info, reinterpret_cast<const unsigned char*>(bytes.data()), bytes.size());
    for (const int marker : {JPEG_APP0 + 1, JPEG_APP0 + 2}) jpeg_save_markers(&info, marker, 0xffff);
    jpeg_read_header(&info, TRUE);
  });
  PictureHeader header{{.shape = {info.image_height, info.image_width},
                        .sample_type = SampleType::uint8,
                        .encoding = {Encoding::Curve::srgb},
                        .format = "JPEG"},
                       info.num_components == 1};
  constexpr Index pixels_a_byte = 512;  // a block of 64 takes at least one bit
  check_expansion(header.description.pixel_count(), std::ssize(bytes), pixels_a_byte);
  for (const jpeg_marker_struct* marker = info.marker_list; marker != nullptr; marker = marker->next) {
    const std::string_view data(reinterpret_cast<const char*>(marker->data), marker->data_length);
    if (data.starts_with(exif_start)) header.orientation = exif_orientation(data.substr(exif_start.size()));
    if (data.starts_with(profile_start) && data.size() > profile_start.size() + 2 && info.num_components <= 3) {
      header.description.carried.icc_profile += data.substr(profile_start.size() + 2);
    }
  }
  if (!whole) return header;
  std::vector<JSAMPLE> row(std::size_t{info.image_width} * info.num_components);
  reader.run([&] {
    info.scale_denom = 8;  // reads every coefficient, but skips the transforms
    jpeg_start_decompress(&info);
    for (JSAMPROW start = row.data(); info.output_scanline < info.output_height;) jpeg_read_scanlines(&info, &start, 1);
  });
  return header;
}

void finish_jpeg(std::string& bytes, const Description& description) {
  const std::string& profile = description.carried.icc_profile;
  constexpr Index piece_bytes = 65000;
  const Index pieces = ceil_div(std::ssize(profile), piece_bytes);
  std::string markers;
  for (Index piece = 0; piece < pieces && pieces < 256; ++piece) {
    const std::string data = std::string(profile_start) + static_cast<char>(piece + 1) + static_cast<char>(pieces) +
                             profile.substr(piece * piece_bytes, piece_bytes);
    markers += "\xff\xe2" + word_bytes(data.size() + 2, 2, true) + data;
  }
  bytes.insert(4 + read_word(bytes.substr(4, 2), true), markers);  // after the JFIF marker
}

}  // namespace maxent::formats
