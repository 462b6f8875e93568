#include "app/formats/picture.hpp"

#include <cmath>
#include <opencv2/core.hpp>
#include <opencv2/imgcodecs.hpp>

#include "app/formats/limits.hpp"
#include "app/formats/refusal.hpp"

namespace maxent::formats {
namespace {

/// In the order of OpenCV's depths.
constexpr std::array depth_types{SampleType::uint8, SampleType::int8,    SampleType::uint16,  SampleType::int16,
                                 SampleType::int32, SampleType::float32, SampleType::float64, SampleType::float16};

bool is_jpeg(const std::string& extension) { return extension == ".jpg" || extension == ".jpeg"; }
bool has_16_bits(const std::string& extension) {
  return extension == ".png" || extension == ".pgm" || extension == ".ppm";
}

cv::Mat decode(std::string& bytes) {
  cv::Mat image;
  try {
    image = cv::imdecode(cv::Mat(1, static_cast<int>(bytes.size()), CV_8U, bytes.data()), cv::IMREAD_UNCHANGED);
  } catch (const cv::Exception& error) {
    refuse("it cannot be decoded: {}", error.err);
  }
  if (image.empty()) refuse("the file is truncated or damaged");
  return image;
}

/// EXIF's orientations 5 to 8 are 1 to 4 after a transposition.
cv::Mat upright(cv::Mat image, int orientation) {
  if (orientation > 4) image = image.t();
  constexpr std::array flip_codes{1, -1, 0};  // left with right, both, top with bottom
  if (const int flip = (orientation - 1) % 4; flip > 0) cv::flip(image, image, flip_codes[flip - 1]);
  return image;
}

/// Some channels of an image, in the given order.
Array array_of(const cv::Mat& image, const std::vector<int>& channels, const Shape& shape) {
  Array array = make_array(shape, {depth_types[image.depth()]}, false, {});
  cv::Mat target(image.size(), CV_MAKETYPE(image.depth(), static_cast<int>(channels.size())), array.bytes->memory());
  std::vector<int> pairs;
  for (int i = 0; i < std::ssize(channels); ++i) pairs.insert(pairs.end(), {channels[i], i});
  cv::mixChannels(&image, 1, &target, 1, pairs.data(), channels.size());
  return array;
}

void load(const cv::Mat& stored, const PictureHeader& header, Dataset& dataset) {
  const cv::Mat image = upright(stored, header.orientation);
  Shape shape = dataset.description.shape;
  if (image.rows != shape[0] || image.cols != shape[1] || (!header.is_grey && image.channels() < 3))
    refuse("its pixels do not match its header");
  dataset.pixels = array_of(image, header.is_grey ? std::vector{0} : std::vector{2, 1, 0}, shape);
  if (!header.is_grey) shape.back() = 1;
  if (image.channels() % 2 == 0) {
    dataset.alpha = array_of(image, {image.channels() - 1}, shape);
  } else if (header.clear_level) {
    cv::Mat opaque;
    cv::Mat(image != *header.clear_level).convertTo(opaque, image.depth(), dataset.description.white() / 255);
    dataset.alpha = array_of(opaque, {0}, shape);
  }
  dataset.description.has_alpha = dataset.alpha.has_value();
}

/// The plane of the first colour, and the axis of the colours, or -1.
std::pair<Selection, int> picture_axes(const Description& description) {
  std::vector<int> long_axes;
  const int rank = static_cast<int>(description.shape.size());
  for (int axis = 0; axis < rank; ++axis) {
    if (description.shape[axis] > 1 || description.axes[axis] == 'y' || description.axes[axis] == 'x')
      long_axes.push_back(axis);
  }
  int colour = -1;
  for (const int axis : long_axes) {
    const char letter = description.axes[axis];
    if (long_axes.size() == 3 && description.shape[axis] == 3 &&
        (letter == 's' || letter == 'c' || (letter == '?' && axis == rank - 1)))
      colour = axis;
  }
  std::erase(long_axes, colour);
  if (long_axes.size() > 2 || description.is_complex) {
    refuse("the format holds one grey or RGB picture, not {} of shape {}; write .tif, .fits or .npy",
           description.is_complex ? "complex values" : "an array", to_string(description.shape));
  }
  Selection plane = last_axes(rank, 2);
  if (long_axes.size() == 2 || (long_axes.size() == 1 && long_axes[0] < rank - 2))
    plane.axes = {-1, long_axes.size() == 2 ? long_axes[0] : -1, long_axes.back()};
  plane.at.resize(rank);
  return {plane, colour};
}

struct Changes {
  Index rounded = 0, clipped = 0, missing = 0;
};

/// Values as 16-bit whole numbers up to `white`. Where one is missing, `alpha` becomes 0.
cv::Mat quantise(const Source& source, float white, cv::Mat& alpha, Changes& changes) {
  const Extent extent = source.extent();
  cv::Mat levels(static_cast<int>(extent[1]), static_cast<int>(extent[2]), CV_16U);
  std::vector<float> row(extent[2]);
  for (int y = 0; y < levels.rows; ++y) {
    source.read({{0, y, 0}, {1, 1, extent[2]}}, row.data(), {});
    for (int x = 0; x < levels.cols; ++x) {
      const bool is_missing = std::isnan(row[x]);
      const float whole = is_missing ? 0 : std::rint(row[x]);
      const float level = std::clamp(whole, 0.0F, white);
      changes.missing += is_missing ? 1 : 0;
      changes.rounded += !is_missing && whole != row[x] ? 1 : 0;
      changes.clipped += level != whole ? 1 : 0;
      levels.at<std::uint16_t>(y, x) = static_cast<std::uint16_t>(level);
      if (is_missing) alpha.at<std::uint16_t>(y, x) = 0;
    }
  }
  return levels;
}

/// OpenCV cannot write grey with alpha. Such pixels have the bytes of 16-bit grey, or of 8-bit RGBA.
cv::Mat disguised(const cv::Mat& grey, const cv::Mat& alpha, bool is_16_bit) {
  if (!is_16_bit) return grey * 256 + alpha;
  cv::Mat pairs;
  cv::merge(std::vector{grey, alpha}, pairs);
  const cv::Mat bytes(grey.size(), CV_8UC4, pairs.data);
  cv::Mat reordered(grey.size(), CV_8UC4);
  constexpr std::array from_to{1, 2, 0, 1, 3, 0, 2, 3};  // to big-endian words, as blue, green, red and alpha
  cv::mixChannels(&bytes, 1, &reordered, 1, from_to.data(), 4);
  return reordered;
}

std::string encode(const std::string& extension, const cv::Mat& image) {
  std::vector<uchar> bytes;
  try {
    if (!cv::imencode(extension, image, bytes,
                      is_jpeg(extension) ? std::vector<int>{cv::IMWRITE_JPEG_QUALITY, 98} : std::vector<int>{})) {
      refuse("OpenCV cannot encode this picture");
    }
  } catch (const cv::Exception& error) {
    refuse("OpenCV cannot encode this picture: {}", error.err);
  }
  return {bytes.begin(), bytes.end()};
}

}  // namespace

OpenImage open_picture(const File& file) {
  if (!cv::haveImageReader(file.alias())) refuse("it is not a TIFF, FITS, .npy, PNG, JPEG or other known image file");
  if (file.size() > max_side) refuse("it is past the limit of 2 GB for this format; use TIFF, FITS or .npy");
  const auto bytes = std::make_shared<std::string>(file.read_text(0, file.size()));
  PictureHeader header;
  cv::Mat decoded;
  if (bytes->starts_with("\x89PNG")) {
    header = examine_png(*bytes);
  } else if (bytes->starts_with("\xff\xd8")) {
    header = examine_jpeg(*bytes, false);
  } else {
    decoded = decode(*bytes);
    header = {{.shape = {decoded.rows, decoded.cols},
               .sample_type = depth_types[decoded.depth()],
               .has_alpha = decoded.channels() % 2 == 0,
               .format = "picture"},
              decoded.channels() < 3};
  }
  Description& description = header.description;
  if (check_shape(description.shape) > max_picture_pixels)
    refuse("it is past the limit of {} pixels for this format", max_picture_pixels);
  if (header.orientation > 4) std::swap(description.shape[0], description.shape[1]);
  if (!header.is_grey) description.shape.push_back(3);
  description.axes = header.is_grey ? "yx" : "yxs";
  return {description, [bytes, header, decoded](Dataset& dataset, const Storage&) {
            if (header.description.format == "JPEG") examine_jpeg(*bytes, true);
            load(decoded.empty() ? decode(*bytes) : decoded, header, dataset);
          }};
}

void check_picture(const std::string& extension, const Description& description, bool of_result) {
  const auto [plane, colour] = picture_axes(description);
  const Index longest = is_jpeg(extension) ? 65500 : extension == ".webp" ? 16383 : 1000000;
  if (description.pixel_count() / (colour < 0 ? 1 : 3) > max_picture_pixels ||
      std::ranges::max(description.shape) > longest) {
    refuse("the shape {} is too large for this format; write .tif, .fits or .npy", to_string(description.shape));
  }
  if (extension == (colour < 0 ? ".ppm" : ".pgm")) refuse(".pgm is for grey pictures, and .ppm for RGB");
  const SampleType type = description.sample_type;
  if (of_result && type != SampleType::uint8 && !(type == SampleType::uint16 && has_16_bits(extension))) {
    refuse("the format holds whole numbers from 0 to {}, and the input is {}; write .tif, .fits or .npy",
           has_16_bits(extension) ? 65535 : 255, name_of(type));
  }
}

Notes write_picture(File& file, const std::string& extension, const Dataset& dataset, Rounding rounding) {
  const Description& description = dataset.description;
  const bool is_png = extension == ".png";
  const bool is_16_bit = description.sample_type != SampleType::uint8 && has_16_bits(extension);
  const float white = is_16_bit ? 65535 : 255;
  auto [plane, colour] = picture_axes(description);
  const Extent extent = dataset.source(plane)->extent();
  cv::Mat alpha(static_cast<int>(extent[1]), static_cast<int>(extent[2]), CV_16U, white);
  Changes changes;
  if (dataset.alpha && is_png) alpha = quantise(*dataset.mask(plane), white, alpha, changes);
  std::vector<cv::Mat> channels;
  for (Index channel = colour < 0 ? 0 : 2; channel >= 0; --channel) {  // blue first
    if (colour >= 0) plane.at[colour] = channel;
    channels.push_back(quantise(*dataset.source(plane), white, alpha, changes));
  }
  if (const Index changed = changes.rounded + changes.clipped + changes.missing;
      changed > 0 && rounding == Rounding::refuse) {
    refuse("the format holds whole numbers from 0 to {}, and {} values are not such; write .tif, .fits or .npy", white,
           changed);
  }
  const bool with_alpha = is_png && (dataset.alpha || changes.missing > 0);
  cv::Mat image;
  if (with_alpha && colour < 0) {
    image = disguised(channels[0], alpha, is_16_bit);
  } else {
    if (with_alpha) channels.push_back(alpha);
    cv::merge(channels, image);
    image.convertTo(image, is_16_bit ? CV_16U : CV_8U);
  }
  std::string bytes = encode(extension, image);
  if (is_png) finish_png(bytes, description, with_alpha && colour < 0);
  if (is_jpeg(extension)) finish_jpeg(bytes, description);
  file.write(0, bytes);

  Notes notes;
  if (changes.rounded > 0) notes.emplace_back("Values were rounded to whole numbers.");
  if (changes.clipped > 0)
    notes.push_back(
        fmt::format("{} values outside 0 to {} were clipped; .tif, .fits and .npy keep them.", changes.clipped, white));
  if (changes.missing > 0)
    notes.push_back(
        fmt::format("{} values that are NaN were written as {}.", changes.missing, is_png ? "transparent" : "0"));
  if (is_jpeg(extension)) notes.emplace_back("JPEG compression changes values a little.");
  return notes;
}

}  // namespace maxent::formats
