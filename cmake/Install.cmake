# What `cmake --install` puts in place, and the Debian package that `cpack` makes of it.
include(CMakePackageConfigHelpers)
include(GNUInstallDirs)

install(TARGETS systole EXPORT SystoleTargets)
install(DIRECTORY examples DESTINATION ${CMAKE_INSTALL_DATADIR}/systole)
install(DIRECTORY docs DESTINATION ${CMAKE_INSTALL_DATADIR}/doc/systole OPTIONAL)
install(FILES README.md DESTINATION ${CMAKE_INSTALL_DATADIR}/doc/systole OPTIONAL)

# The program writes its own man page and completion, from its table of commands.
# This happens when installing, so that building the program alone is enough.
function(install_help format folder name)
  set(text ${PROJECT_BINARY_DIR}/help.${format})
  install(CODE "execute_process(COMMAND \"$<TARGET_FILE:systole>\" help --format ${format}
    OUTPUT_FILE \"${text}\" COMMAND_ERROR_IS_FATAL ANY)")
  install(FILES ${text} DESTINATION ${folder} RENAME ${name})
endfunction()
install_help(man ${CMAKE_INSTALL_MANDIR}/man1 systole.1)
install_help(bash ${CMAKE_INSTALL_DATADIR}/bash-completion/completions systole)

set(package_folder ${CMAKE_INSTALL_DATADIR}/cmake/Systole)
write_basic_package_version_file(SystoleConfigVersion.cmake COMPATIBILITY SameMinorVersion ARCH_INDEPENDENT)
install(EXPORT SystoleTargets NAMESPACE Systole:: DESTINATION ${package_folder})
install(FILES cmake/SystoleConfig.cmake ${PROJECT_BINARY_DIR}/SystoleConfigVersion.cmake DESTINATION ${package_folder})

set(CPACK_GENERATOR DEB)
set(CPACK_PACKAGE_NAME systole)
set(CPACK_PACKAGE_CONTACT "The Systole project")
set(CPACK_PACKAGE_DESCRIPTION
  "Systole proves a system of recurrence equations well-formed, derives its systolic\narray, draws and simulates it, and emits Verilog or native code.")
set(CPACK_STRIP_FILES ON)
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_COMPRESSION_TYPE zstd)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
# `compile --emit shared` links with the C compiler.
set(CPACK_DEBIAN_PACKAGE_RECOMMENDS "gcc | c-compiler, libc6-dev")
set(CPACK_DEBIAN_PACKAGE_SUGGESTS "bash-completion, graphviz, iverilog, verilator")
include(CPack)
