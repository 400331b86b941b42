hwceil_folder(s3 USES core PACKAGES libcurl libcrypto expat libzstd)
