# The libraries of the survey, each by the name that a user would first write, with its packages.
# `use` is the body of a C++ function that calls it, and returns true if the answer is right.

absl:
  debian: libabsl-dev
  conda: libabseil
  headers: [absl/strings/str_cat.h]
  use: |
    return absl::StrCat("a", 1) == "a1";

benchmark:
  debian: libbenchmark-dev
  conda: benchmark
  headers: [benchmark/benchmark.h]
  use: |
    return benchmark::CPUInfo::Get().num_cpus > 0;

boost:
  debian: libboost-dev
  conda: libboost-devel
  headers: [boost/lexical_cast.hpp]
  use: |
    return boost::lexical_cast<int>("42") == 42;

bzip2:
  debian: libbz2-dev
  conda: bzip2
  headers: [bzlib.h]
  use: |
    return BZ2_bzlibVersion()[0] == '1';

c-ares:
  debian: libc-ares-dev
  conda: c-ares
  headers: [ares.h]
  use: |
    int number;
    ares_version(&number);
    return number == ARES_VERSION;

cairo:
  debian: libcairo2-dev
  headers: [cairo.h]
  use: |
    return cairo_version() == CAIRO_VERSION;

cereal:
  debian: libcereal-dev
  headers: [cereal/archives/binary.hpp, sstream]
  use: |
    std::ostringstream out;
    cereal::BinaryOutputArchive archive(out);
    archive(7);
    return out.str().size() == 4;

curl:
  debian: libcurl4-openssl-dev
  conda: libcurl
  headers: [curl/curl.h]
  use: |
    return curl_version_info(CURLVERSION_NOW)->version_num == LIBCURL_VERSION_NUM;

double-conversion:
  debian: libdouble-conversion-dev
  headers: [double-conversion/double-conversion.h]
  use: |
    int used;
    return double_conversion::StringToDoubleConverter(0, 0, 0, "", "").StringToDouble("2.5", 3, &used) == 2.5;

eigen:
  debian: libeigen3-dev
  conda: eigen
  headers: [Eigen/Core]
  use: |
    return (Eigen::Matrix2d::Identity() * 3).trace() == 6;

expat:
  debian: libexpat1-dev
  conda: expat
  headers: [expat.h]
  use: |
    return XML_ExpatVersionInfo().minor == XML_MINOR_VERSION;

fftw3:
  debian: libfftw3-dev
  conda: fftw
  headers: [fftw3.h]
  use: |
    double in[2] = {1, 2};
    fftw_complex out[2];
    fftw_execute(fftw_plan_dft_r2c_1d(2, in, out, FFTW_ESTIMATE));
    return out[0][0] == 3;

fmt:
  debian: libfmt-dev
  conda: fmt
  headers: [fmt/format.h]
  use: |
    return fmt::format("{}", 42) == "42";

fontconfig:
  debian: libfontconfig-dev
  headers: [fontconfig/fontconfig.h]
  use: |
    return FcGetVersion() == FC_VERSION;

freetype:
  debian: libfreetype-dev
  headers: [freetype/freetype.h]
  use: |
    FT_Library library;
    return FT_Init_FreeType(&library) == 0;

gflags:
  debian: libgflags-dev
  conda: gflags
  headers: [gflags/gflags.h]
  use: |
    std::string value;
    return gflags::GetCommandLineOption("help", &value);

gif:
  debian: libgif-dev
  headers: [gif_lib.h]
  use: |
    return GifBitSize(200) == 8;

glib:
  debian: libglib2.0-dev
  headers: [glib.h]
  use: |
    return glib_minor_version == GLIB_MINOR_VERSION;

glog:
  conda: glog
  headers: [glog/logging.h]
  use: |
    LOG(INFO) << "logged";
    return !google::IsGoogleLoggingInitialized();

gmp:
  debian: libgmp-dev
  conda: gmp
  headers: [gmp.h]
  use: |
    mpz_t n;
    mpz_init(n);
    mpz_fac_ui(n, 5);
    return mpz_get_ui(n) == 120;

gnutls:
  debian: libgnutls28-dev
  headers: [gnutls/gnutls.h]
  use: |
    return gnutls_check_version(GNUTLS_VERSION) != nullptr;

gsl:
  debian: libgsl-dev
  conda: gsl
  headers: [gsl/gsl_sf_gamma.h]
  use: |
    return gsl_sf_fact(5) == 120;

gtest:
  debian: libgtest-dev
  conda: gtest
  headers: [gtest/gtest.h]
  use: |
    return testing::UnitTest::GetInstance()->total_test_count() == 0;

hdf5:
  debian: libhdf5-dev
  conda: hdf5
  headers: [hdf5.h]
  use: |
    unsigned major, minor, release;
    H5get_libversion(&major, &minor, &release);
    return minor == H5_VERS_MINOR;

hwloc:
  debian: libhwloc-dev
  conda: libhwloc
  headers: [hwloc.h]
  use: |
    return hwloc_get_api_version() == HWLOC_API_VERSION;

icu-uc:
  debian: libicu-dev
  conda: icu
  headers: [unicode/uchar.h]
  use: |
    return u_toupper(0xe9) == 0xc9;

jansson:
  debian: libjansson-dev
  headers: [jansson.h]
  use: |
    return json_array_size(json_loads("[1, 2]", 0, nullptr)) == 2;

jpeg:
  debian: libjpeg-dev
  headers: [cstdio, jpeglib.h]
  use: |
    jpeg_error_mgr errors;
    jpeg_compress_struct info;
    info.err = jpeg_std_error(&errors);
    jpeg_create_compress(&info);
    return info.mem != nullptr;

jsoncpp:
  debian: libjsoncpp-dev
  headers: [json/json.h]
  use: |
    return Json::Value(42).asString() == "42";

leveldb:
  debian: libleveldb-dev
  headers: [leveldb/status.h]
  use: |
    return leveldb::Status::NotFound("a").ToString() == "NotFound: a";

libarchive:
  debian: libarchive-dev
  headers: [archive.h]
  use: |
    return archive_version_number() == ARCHIVE_VERSION_NUMBER;

libdeflate:
  debian: libdeflate-dev
  headers: [libdeflate.h]
  use: |
    return libdeflate_crc32(0, "a", 1) == 0xe8b7be43;

libevent:
  debian: libevent-dev
  headers: [event2/event.h]
  use: |
    return event_get_version_number() == LIBEVENT_VERSION_NUMBER;

libffi:
  debian: libffi-dev
  conda: libffi
  headers: [ffi.h]
  use: |
    ffi_cif call;
    return ffi_prep_cif(&call, FFI_DEFAULT_ABI, 0, &ffi_type_void, nullptr) == FFI_OK;

libpq:
  debian: libpq-dev
  headers: [libpq-fe.h]
  use: |
    return PQlibVersion() > 100000;

libsodium:
  debian: libsodium-dev
  headers: [sodium.h]
  use: |
    return sodium_init() >= 0;

libuv:
  debian: libuv1-dev
  conda: libuv
  headers: [uv.h]
  use: |
    return uv_version() == UV_VERSION_HEX;

libxml2:
  debian: libxml2-dev
  headers: [libxml/parser.h]
  use: |
    return xmlReadMemory("<a/>", 4, "", nullptr, 0) != nullptr;

lmdb:
  debian: liblmdb-dev
  headers: [lmdb.h]
  use: |
    int patch;
    mdb_version(nullptr, nullptr, &patch);
    return patch == MDB_VERSION_PATCH;

lz4:
  debian: liblz4-dev
  conda: lz4-c
  headers: [lz4.h]
  use: |
    return LZ4_versionNumber() == LZ4_VERSION_NUMBER;

lzma:
  debian: liblzma-dev
  headers: [lzma.h]
  use: |
    return lzma_version_number() == LZMA_VERSION;

mpfr:
  debian: libmpfr-dev
  conda: mpfr
  headers: [mpfr.h]
  use: |
    mpfr_t x;
    mpfr_init(x);
    mpfr_sqrt_ui(x, 9, MPFR_RNDN);
    return mpfr_get_d(x, MPFR_RNDN) == 3;

ncurses:
  debian: libncurses-dev
  conda: ncurses
  headers: [ncurses.h]
  use: |
    return curses_version()[0] == 'n';

netcdf:
  debian: libnetcdf-dev
  headers: [netcdf.h]
  use: |
    return nc_inq_libvers()[0] == '4';

nlohmann_json:
  debian: nlohmann-json3-dev
  conda: nlohmann_json
  headers: [nlohmann/json.hpp]
  use: |
    return nlohmann::json::parse("[1, 2]").size() == 2;

openssl:
  debian: libssl-dev
  conda: openssl
  headers: [openssl/ssl.h]
  use: |
    return OPENSSL_version_minor() == OPENSSL_VERSION_MINOR && SSL_CTX_new(TLS_method());

png:
  debian: libpng-dev
  conda: libpng
  headers: [png.h]
  use: |
    return png_access_version_number() == PNG_LIBPNG_VER;

protobuf:
  debian: libprotobuf-dev
  conda: libprotobuf
  headers: [google/protobuf/wrappers.pb.h]
  use: |
    google::protobuf::Int32Value number;
    number.set_value(7);
    return number.SerializeAsString().size() == 2;

pugixml:
  debian: libpugixml-dev
  headers: [pugixml.hpp]
  use: |
    pugi::xml_document document;
    return document.load_string("<a/>");

Qt5Core:
  debian: qtbase5-dev
  headers: [QString]
  use: |
    return QString::number(42).size() == 2;

re2:
  debian: libre2-dev
  conda: re2
  headers: [re2/re2.h]
  use: |
    return RE2::FullMatch("aab", "a+b");

readline:
  debian: libreadline-dev
  headers: [cstdio, readline/readline.h]
  use: |
    return rl_readline_version == RL_READLINE_VERSION;

snappy:
  debian: libsnappy-dev
  conda: snappy
  headers: [snappy.h]
  use: |
    std::string out;
    return snappy::Compress("aaaa", 4, &out) > 0;

spdlog:
  debian: libspdlog-dev
  conda: spdlog
  headers: [spdlog/spdlog.h]
  use: |
    spdlog::info("logged {}", 1);
    return spdlog::get_level() == spdlog::level::info;

sqlite:
  debian: libsqlite3-dev
  conda: libsqlite
  headers: [sqlite3.h]
  use: |
    return sqlite3_libversion_number() == SQLITE_VERSION_NUMBER;

suitesparse:
  debian: libsuitesparse-dev
  conda: suitesparse
  headers: [cholmod.h]
  use: |
    cholmod_common common;
    return cholmod_start(&common) && cholmod_version(nullptr) == CHOLMOD_VERSION;

tbb:
  debian: libtbb-dev
  conda: tbb-devel
  headers: [atomic, tbb/parallel_for.h]
  use: |
    std::atomic<int> sum(0);
    tbb::parallel_for(0, 5, [&](int i) { sum += i; });
    return sum == 10;

tiff:
  debian: libtiff-dev
  headers: [tiffio.h]
  use: |
    return TIFFDataWidth(TIFF_DOUBLE) == 8;

tinyxml2:
  debian: libtinyxml2-dev
  headers: [tinyxml2.h]
  use: |
    tinyxml2::XMLDocument document;
    return document.Parse("<a/>") == tinyxml2::XML_SUCCESS;

uuid:
  debian: uuid-dev
  headers: [uuid/uuid.h]
  use: |
    uuid_t id;
    uuid_generate_random(id);
    return !uuid_is_null(id);

webp:
  debian: libwebp-dev
  headers: [webp/decode.h]
  use: |
    return WebPGetDecoderVersion() > 0;

x11:
  debian: libx11-dev
  headers: [X11/Xlib.h]
  use: |
    return XStringToKeysym("a") == 'a';

xxhash:
  debian: libxxhash-dev
  headers: [xxhash.h]
  use: |
    return XXH_versionNumber() == XXH_VERSION_NUMBER;

yaml:
  debian: libyaml-dev
  headers: [yaml.h]
  use: |
    yaml_parser_t parser;
    return yaml_parser_initialize(&parser);

yaml-cpp:
  debian: libyaml-cpp-dev
  conda: yaml-cpp
  headers: [yaml-cpp/yaml.h]
  use: |
    return YAML::Load("[1, 2]").size() == 2;

zlib:
  debian: zlib1g-dev
  conda: zlib
  headers: [cstring, zlib.h]
  use: |
    return !std::strcmp(zlibVersion(), ZLIB_VERSION);

zmq:
  debian: libzmq3-dev
  headers: [zmq.h]
  use: |
    int major, minor, patch;
    zmq_version(&major, &minor, &patch);
    return minor == ZMQ_VERSION_MINOR;

zstd:
  debian: libzstd-dev
  conda: zstd
  headers: [zstd.h]
  use: |
    return ZSTD_versionNumber() == ZSTD_VERSION_NUMBER;
