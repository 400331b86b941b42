hwceil_folder(s3 USES core result measure PACKAGES libcurl libcrypto expat libzstd)
