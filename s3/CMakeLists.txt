hwceil_folder(s3 USES core result measure host PACKAGES libcurl libcrypto expat libzstd)

hwceil_optional(s3 HAVE_TCPI_SND_WND linux/tcp.h "(struct tcp_info){0}.tcpi_snd_wnd")
