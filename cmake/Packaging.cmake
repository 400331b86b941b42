# `cmake --install`, and the .deb and .rpm that CPack makes from it.
include(GNUInstallDirs)
set(packaging ${PROJECT_SOURCE_DIR}/packaging)
set(HWCEIL_UNIT_DIR lib/systemd/system CACHE STRING "Folder of the systemd units, under the prefix")

install(TARGETS hwceil)
install(FILES systemd/hwceil-baseline.timer DESTINATION ${HWCEIL_UNIT_DIR})
install(FILES ${packaging}/completion.bash RENAME hwceil
        DESTINATION ${CMAKE_INSTALL_DATADIR}/bash-completion/completions)
# Only the packages put settings in /etc, where the package manager protects the user's edits.
file(GLOB examples CONFIGURE_DEPENDS systemd/*.conf systemd/*.yml systemd/*.json)
install(FILES ${examples} DESTINATION ${CMAKE_INSTALL_DATADIR}/hwceil)
install(DIRECTORY docs DESTINATION ${CMAKE_INSTALL_DOCDIR})
install(FILES README.md LICENSE DESTINATION ${CMAKE_INSTALL_DOCDIR} OPTIONAL)

# The unit names the program by its full path, which is not known before `--install --prefix`.
configure_file(${packaging}/install-unit.cmake.in install-unit.cmake @ONLY)
install(SCRIPT ${PROJECT_BINARY_DIR}/install-unit.cmake)

find_program(SCDOC scdoc)
if(SCDOC AND NOT CMAKE_CROSSCOMPILING AND NOT HWCEIL_SANITIZE)
  add_custom_command(OUTPUT man1/hwceil.1
                     COMMAND ${packaging}/make-manual $<TARGET_FILE:hwceil> ${SCDOC} man1
                     DEPENDS hwceil ${packaging}/make-manual ${packaging}/hwceil.1.scd
                             ${packaging}/help-to-roff.awk
                     VERBATIM)
  add_custom_target(manual ALL DEPENDS man1/hwceil.1)
  install(DIRECTORY ${PROJECT_BINARY_DIR}/man1 DESTINATION ${CMAKE_INSTALL_MANDIR} OPTIONAL)
else()
  message(STATUS "No manual pages: they need scdoc and a native release build")
endif()

set(CPACK_GENERATOR DEB RPM)
set(CPACK_PACKAGE_CONTACT "The hwceil project" CACHE STRING "The packages' Maintainer field")
set(CPACK_PACKAGE_VENDOR ${CPACK_PACKAGE_CONTACT})
set(CPACK_PACKAGE_DESCRIPTION
    "hwceil measures each drive, each node's drives together and the network,
then says what throughput the hardware allows an erasure-coded object store,
which part sets the limit, and what to fix.")
set(CPACK_SET_DESTDIR ON)
set(CPACK_INSTALL_PREFIX /usr)
set(CPACK_PACKAGE_RELOCATABLE OFF)
set(CPACK_STRIP_FILES ON)
set(CPACK_INSTALL_DEFAULT_DIRECTORY_PERMISSIONS
    OWNER_READ OWNER_WRITE OWNER_EXECUTE GROUP_READ GROUP_EXECUTE WORLD_READ WORLD_EXECUTE)
set(CPACK_PRE_BUILD_SCRIPTS ${packaging}/stage.cmake)
set(CPACK_VERBATIM_VARIABLES ON)

set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION admin)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
set(CPACK_DEBIAN_PACKAGE_SUGGESTS openssh-client)
set(CPACK_DEBIAN_PACKAGE_CONTROL_STRICT_PERMISSION ON)
set(CPACK_DEBIAN_PACKAGE_CONTROL_EXTRA ${packaging}/deb/conffiles ${packaging}/deb/postinst
    ${packaging}/deb/prerm ${packaging}/deb/postrm)

set(CPACK_RPM_FILE_NAME RPM-DEFAULT)
set(CPACK_RPM_PACKAGE_DESCRIPTION ${CPACK_PACKAGE_DESCRIPTION})
set(CPACK_RPM_PACKAGE_GROUP Applications/System)
set(CPACK_RPM_USER_FILELIST "%config(noreplace) /etc/sysconfig/hwceil")
set(CPACK_RPM_POST_INSTALL_SCRIPT_FILE ${packaging}/rpm/reload.sh)
set(CPACK_RPM_PRE_UNINSTALL_SCRIPT_FILE ${packaging}/rpm/preun.sh)
set(CPACK_RPM_POST_UNINSTALL_SCRIPT_FILE ${packaging}/rpm/reload.sh)
set(CPACK_RPM_EXCLUDE_FROM_AUTO_FILELIST_ADDITION /etc/sysconfig /usr/lib/systemd
    /usr/lib/systemd/system /usr/share/bash-completion /usr/share/bash-completion/completions
    /usr/share/man /usr/share/man/man1)
include(CPack)
