# What is installed beside the program.
cmake_path(SET checkout NORMALIZE "${CMAKE_CURRENT_LIST_DIR}/../..")
install(PROGRAMS "${checkout}/scripts/atenfuzz-slurm" DESTINATION "${CMAKE_INSTALL_BINDIR}"
  COMPONENT program)
install(DIRECTORY "${checkout}/corpora" "${checkout}/reports/schema"
  DESTINATION "${CMAKE_INSTALL_DATADIR}/atenfuzz" COMPONENT program)
