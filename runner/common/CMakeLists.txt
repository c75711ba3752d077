stockade_freestanding_library(stockade_sys sys.c)
stockade_object_library(stockade_common_objects
  environment.c error.c log.c path.c string_list.c tree.c units.c utf8.c)

# libstockade exports none of these internal names, so a program that needs them links this too.
add_library(stockade_common STATIC
  $<TARGET_OBJECTS:stockade_sys> $<TARGET_OBJECTS:stockade_common_objects>)
target_include_directories(stockade_common PUBLIC ../include)
