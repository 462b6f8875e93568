#include <zlib.h>

#include <cmath>

#include "app/formats/limits.hpp"
#include "app/formats/picture.hpp"
#include "app/formats/refusal.hpp"
#include "app/formats/text.hpp"

namespace maxent::formats {
namespace {

// A chunk is a length, a type, data, and a CRC of type and data. IHDR comes first, after the signature.
constexpr std::size_t signature_bytes = 8;
constexpr std::size_t ihdr_data_bytes = 13;
constexpr std::size_t framing_bytes = 12;
constexpr double gamma_scale = 100000;

std::string checksum(std::string_view bytes) {
  return word_bytes(crc32_z(0, reinterpret_cast<const Bytef*>(bytes.data()), bytes.size()), 4, true);
}

std::string chunk(const std::string& type, const std::string& data) {
  return word_bytes(data.size(), 4, true) + type + data + checksum(type + data);
}

/// iCCP holds a name, two zero bytes, and the deflated profile.
std::string inflate_profile(std::string_view data) {
  data.remove_prefix(std::min(data.find('\0') + 2, data.size()));
  std::string profile(4 * chunk_bytes, '\0');
  uLongf size = profile.size();
  const int status = uncompress(reinterpret_cast<Bytef*>(profile.data()), &size,
                                reinterpret_cast<const Bytef*>(data.data()), data.size());
  return profile.substr(0, status == Z_OK ? size : 0);
}

std::string deflate_profile(std::string_view profile) {
  uLongf size = compressBound(profile.size());
  std::string data(size, '\0');
  compress(reinterpret_cast<Bytef*>(data.data()), &size, reinterpret_cast<const Bytef*>(profile.data()),
           profile.size());
  return std::string("ICC profile") + '\0' + '\0' + data.substr(0, size);
}

}  // namespace

PictureHeader examine_png(std::string& bytes) {
  PictureHeader header{{.format = "PNG"}};
  Description& description = header.description;
  std::string needed = bytes.substr(0, signature_bytes);
  bool is_srgb = false;
  int bits = 0;
  std::string_view type;
  for (std::size_t at = signature_bytes, length = 0; type != "IEND"; at += length + framing_bytes) {
    const std::string_view rest = std::string_view(bytes).substr(std::min(at, bytes.size()));
    length = read_word(rest.substr(0, 4), true);
    if (length + framing_bytes > rest.size()) refuse("the PNG file is truncated");
    type = rest.substr(4, 4);
    const std::string_view data = rest.substr(8, length);
    if (checksum(rest.substr(4, length + 4)) != rest.substr(8 + length, 4) ||
        (at == signature_bytes) != (type == "IHDR" && length == ihdr_data_bytes)) {
      refuse("the PNG file is damaged at byte {}", at);
    }
    if (at == signature_bytes) {
      description.shape = {read_word(data.substr(4, 4), true), read_word(data.substr(0, 4), true)};
      bits = std::clamp<int>(static_cast<unsigned char>(data[8]), 1, 16);
      description.sample_type = bits == 16 ? SampleType::uint16 : SampleType::uint8;
      header.is_grey = (data[9] & 2) == 0;
      description.has_alpha = (data[9] & 4) != 0;
    } else if (type == "tRNS") {
      description.has_alpha = true;
      // Levels of under 8 bits are stretched to 255.
      if (header.is_grey)
        header.clear_level = read_word(data.substr(0, 2), true) * (bits < 8 ? 255 / ((1 << bits) - 1) : 1);
    } else if (type == "gAMA" && read_word(data, true) > 0) {
      const double gamma = gamma_scale / read_word(data, true);
      if (gamma != 1) description.encoding = {Encoding::Curve::gamma, gamma};
    } else if (type == "iCCP") {
      description.carried.icc_profile = inflate_profile(data);
    } else if (type == "eXIf") {
      header.orientation = exif_orientation(data);
    }
    is_srgb = is_srgb || type == "sRGB";
    if (std::isupper(static_cast<unsigned char>(type[0])) != 0 || type == "tRNS")
      needed += rest.substr(0, length + framing_bytes);
  }
  if (is_srgb || is_srgb_profile(description.carried.icc_profile)) description.encoding = {Encoding::Curve::srgb};
  constexpr Index deflate_ratio = 1032;
  check_expansion(check_shape(description.shape) * bits / 8, std::ssize(needed), deflate_ratio);
  bytes = std::move(needed);
  return header;
}

void finish_png(std::string& bytes, const Description& description, bool grey_and_alpha) {
  std::string ihdr = bytes.substr(signature_bytes + 8, ihdr_data_bytes);
  if (grey_and_alpha) {
    ihdr[8] = ihdr[9] == 0 ? 8 : 16;
    ihdr[9] = 4;
  }
  std::string chunks = chunk("IHDR", ihdr);
  const Encoding& encoding = description.encoding;
  const std::string& profile = description.carried.icc_profile;
  if (encoding.curve == Encoding::Curve::srgb && (profile.empty() || !is_srgb_profile(profile))) {
    chunks += chunk("sRGB", {'\0'});
  } else if (!profile.empty()) {
    chunks += chunk("iCCP", deflate_profile(profile));
  }
  if (encoding.curve == Encoding::Curve::gamma)
    chunks += chunk("gAMA", word_bytes(std::lround(gamma_scale / encoding.gamma), 4, true));
  bytes.replace(signature_bytes, ihdr_data_bytes + framing_bytes, chunks);
}

}  // namespace maxent::formats
