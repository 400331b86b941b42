hwceil_folder(s3 USES core result measure host PACKAGES libcurl libcrypto expat libzstd)
