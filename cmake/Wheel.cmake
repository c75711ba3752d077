# What the wheel holds besides the Python package. stockade_audit/core/paths.py reads this layout.
set(package stockade_audit)

# The programs go in twice: as commands, and where the audit finds them whatever PATH says.
install(TARGETS ${STOCKADE_PROGRAMS} DESTINATION ${SKBUILD_SCRIPTS_DIR})
install(TARGETS ${STOCKADE_PROGRAMS} DESTINATION ${package}/bin)
install(DIRECTORY attacks runner/profiles DESTINATION ${package} PATTERN __pycache__ EXCLUDE)
install_manuals(${SKBUILD_DATA_DIR}/share)

get_directory_property(helpers DIRECTORY harness/native BUILDSYSTEM_TARGETS)
foreach(helper ${helpers})
  get_target_property(type ${helper} TYPE)
  if(type STREQUAL EXECUTABLE)
    install(TARGETS ${helper} DESTINATION ${package}/bin)
  endif()
endforeach()
